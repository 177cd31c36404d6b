"""Arguments that satisfy a schema."""

from functools import cache

from hypothesis import find
from hypothesis import strategies as st

FORMATS = {
    "date": "2027-01-31",
    "date-time": "2027-01-31T12:00:00Z",
    "email": "owner@example.com",
    "uuid": "3f2c1a9e-7b4d-4c6e-9a1f-0d5e8b7c6a21",
    "uri": "https://example.com/a",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
}


@cache
def _matching(pattern, shortest):
    printable = st.characters(min_codepoint=0x30, max_codepoint=0x7A) | st.sampled_from("-./+")
    return find(
        st.from_regex(pattern, alphabet=printable), lambda text: len(text) >= shortest and "\n" not in text
    )


def _was_cut(schema):
    """Whether the importer left its fields out, so that no example can be made of it."""
    parts = [schema, schema.get("items", {}), *schema.get("anyOf", [])[:1]]
    inner = [
        field for name, field in schema.get("properties", {}).items() if name in schema.get("required", [])
    ]
    said = schema.get("description", "")
    cut = "Fields: " in said or "with the same fields" in said or "values, such as" in said
    return cut or any(_was_cut(part) for part in [*parts[1:], *inner] if part)


def example(schema, *, everything):
    """With `everything`, optional fields are filled in too."""
    if "anyOf" in schema:
        own, branch = {key: value for key, value in schema.items() if key != "anyOf"}, schema["anyOf"][0]
        both = {
            "properties": own.get("properties", {}) | branch.get("properties", {}),
            "required": own.get("required", []) + branch.get("required", []),
        }
        return example(own | branch | both, everything=everything)
    if "enum" in schema:
        return schema["enum"][0]
    kind = schema.get("type", "string")
    match kind if isinstance(kind, str) else kind[0]:
        case "object":
            fields, required = schema.get("properties", {}), schema.get("required", [])
            names = [name for name in fields if everything and not _was_cut(fields[name])] + required
            return {name: example(fields.get(name, {}), everything=everything) for name in names}
        case "array":
            count = max(schema.get("minItems", 0), 0 if _was_cut(schema) else 1)
            return [example(schema.get("items", {}), everything=everything)] * count
        case "integer" | "number":
            return int(min(max(1, schema.get("minimum", 1)), schema.get("maximum", 10**9)))
        case "boolean":
            return True
        case "null":
            return None
    if "bytes" in schema.get("description", "") and "file" in schema["description"]:
        return "AAEC"
    if "pattern" in schema:
        return _matching(schema["pattern"], max(1, schema.get("minLength", 1)))
    if "values, such as" in schema.get("description", ""):
        return schema["description"].partition("values, such as ")[2].partition(",")[0]
    return (
        FORMATS.get(schema.get("format"))
        or "a b&é".ljust(schema.get("minLength", 0), "x")[: schema.get("maxLength")]
    )
