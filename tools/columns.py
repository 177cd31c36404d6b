from collections import Counter


def distinct_names(names: list[str]) -> list[str]:
    """Keys for a table's columns. A second `id` becomes `id_2`, so that no value hides another."""
    taken = set(names)
    uses: Counter[str] = Counter()
    keys = []
    for name in names:
        key = name
        uses[name] += 1
        if uses[name] > 1:
            while (key := f"{name}_{uses[name]}") in taken:
                uses[name] += 1
            taken.add(key)
        keys.append(key)
    return keys
