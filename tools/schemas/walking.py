from collections.abc import Iterator
from urllib.parse import unquote

from hive.common.jsontext import JSON, JSONObject

BRANCHES = ("allOf", "anyOf", "oneOf")
_MAPS = ("properties", "patternProperties", "definitions", "$defs", "dependentSchemas", "dependencies")
_CHILDREN = (
    *BRANCHES,
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames"),
    *("not", "if", "then", "else"),
)


def subschemas(schema: JSON) -> Iterator[JSONObject]:
    """The schema and every schema inside it, but not data such as defaults and examples."""
    if not isinstance(schema, dict):
        return
    yield schema
    for _, child in children(schema):
        yield from subschemas(child)


def children(schema: JSONObject) -> Iterator[tuple[str, JSON]]:
    """The schemas directly inside it, each with its keyword."""
    for keyword, value in list(schema.items()):
        if keyword in _MAPS and isinstance(value, dict):
            yield from ((keyword, child) for child in value.values())
        elif keyword in _CHILDREN:
            yield from ((keyword, child) for child in (value if isinstance(value, list) else [value]))


def mend_array_enum(schema: JSONObject) -> None:
    """People put an array's allowed items in its own `enum`, where nothing could ever match them."""
    choices, items = schema.get("enum"), schema.get("items", {})
    misplaced = schema.get("type") == "array" and choices and not any(isinstance(c, list) for c in choices)
    if misplaced and isinstance(items, dict):
        schema["items"] = items
        items.setdefault("enum", schema.pop("enum"))


def resolve(reference: str, root: JSONObject) -> JSON:
    """What a local reference points at, or None."""
    if not reference.startswith("#"):
        return None
    if reference != "#" and not reference.startswith("#/"):
        names = (reference[1:], reference)
        return next((s for s in subschemas(root) if s.get("$anchor", s.get("$id")) in names), None)
    target: JSON = root
    for step in unquote(reference).split("/")[1:]:
        try:
            target = target[
                int(step) if isinstance(target, list) else step.replace("~1", "/").replace("~0", "~")
            ]
        except (LookupError, TypeError, ValueError):
            return None
    return target


def alternatives(schema: JSON, root: JSONObject, keywords: tuple[str, ...] = BRANCHES) -> list[JSONObject]:
    """The schema and those that speak of the same value, through references and `keywords`."""
    found: dict[int, JSONObject] = {}
    pending = [schema]
    while pending:
        current = pending.pop(0)
        if isinstance(current, dict) and id(current) not in found:
            found[id(current)] = current
            if isinstance(current.get("$ref"), str):
                pending.append(resolve(current["$ref"], root))
            for keyword in keywords:
                value = current.get(keyword, [])
                pending += value if isinstance(value, list) else [value]
    return list(found.values())
