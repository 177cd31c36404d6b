"""A tool's parameters in the part of JSON Schema that every provider takes.

The result may allow more than the tool does. Hive still checks each call against the tool's own schema.
"""

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from tools.schemas.publishing import portable
from tools.schemas.walking import BRANCHES, alternatives, resolve, subschemas

REFUSED_AT_ROOT = (*BRANCHES, "not", "if", "then", "else", "enum", "const", "$ref")
MAX_RULE_TEXT = 600


def provider_schema(schema: JSONObject) -> JSONObject:
    schema = portable(schema)
    parts = list(subschemas(schema))
    references = [
        (part, resolve(part["$ref"], schema)) for part in parts if isinstance(part.get("$ref"), str)
    ]
    for part in parts:
        _modernise(part)
    if any(keyword in schema for keyword in REFUSED_AT_ROOT):
        _flatten(schema)
    _mend_references(schema, references)
    return schema


def _modernise(part: JSONObject) -> None:
    """Providers read every schema as draft 2020-12, whatever it declares."""
    for keyword in ("$schema", "$id", "id", "$comment"):
        part.pop(keyword, None)
    if isinstance(part.get("items"), list):
        part["prefixItems"], part["items"] = part["items"] or [{}], part.pop("additionalItems", {})
    if isinstance(part.get("items"), bool):
        if not part["items"]:
            part["maxItems"] = len(part.get("prefixItems", ()))
        part["items"] = {}
    for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(part.get(exclusive), bool) and part.pop(exclusive) and bound in part:
            part[exclusive] = part.pop(bound)


def _flatten(root: JSONObject) -> None:
    """Brings the parameters of every branch to the top, and says in words how they go together."""
    certain = alternatives(root, root, ("allOf",))
    possible = alternatives(root, root, (*BRANCHES, "then", "else"))
    properties = _properties(certain, "allOf")
    for name, schema in _properties(possible, "anyOf").items():
        properties.setdefault(name, schema)
    required = list(dict.fromkeys(name for part in certain for name in part.get("required", ())))
    rules = [
        jsontext.dumps({keyword: _outline(part[keyword], root)})
        for part in certain
        for keyword in REFUSED_AT_ROOT
        if keyword in part and keyword not in ("allOf", "$ref")
    ]
    for keyword in REFUSED_AT_ROOT:
        root.pop(keyword, None)
    root["properties"] = properties
    if required:
        root["required"] = required
    if rules and len(text := " ".join(rules)) <= MAX_RULE_TEXT:
        root["description"] = f"{root.get('description', '')} The arguments must also match: {text}".strip()


def _properties(parts: list[JSONObject], joiner: str) -> JSONObject:
    found: dict[str, list[JSON]] = {}
    for part in parts:
        for name, schema in part.get("properties", {}).items():
            if schema not in found.setdefault(name, []):
                found[name].append(schema)
    return {name: each[0] if len(each) == 1 else {joiner: each} for name, each in found.items()}


def _outline(branch: JSON, root: JSONObject) -> JSON:
    """What tells a branch from the others: what it requires, and the values that it fixes."""
    if isinstance(branch, list):
        return [_outline(item, root) for item in branch]
    parts = alternatives(branch, root, ("allOf",))
    outline = {
        "properties": {
            name: {key: schema[key] for key in ("const", "enum") if key in schema}
            for part in parts
            for name, schema in part.get("properties", {}).items()
            if "const" in schema or "enum" in schema
        },
        "required": [name for part in parts for name in part.get("required", ())],
    }
    return {key: value for key, value in outline.items() if value} or branch


def _mend_references(root: JSONObject, references: list[tuple[JSONObject, JSON]]) -> None:
    """Whatever has moved, or has lost its `$id`, is found under `$defs` instead."""
    names: dict[int, str] = {}
    for part, target in references:
        if "$ref" in part and resolve(part["$ref"], root) is not target:
            if target is root:
                part["$ref"] = "#"
                continue
            name = names.setdefault(id(target), f"hive_{len(names) + 1}")
            root.setdefault("$defs", {})[name] = target
            part["$ref"] = f"#/$defs/{name}"
