"""Pasted definitions: Hive's own, the `endpoint` form, and the function definitions of model providers."""

from collections.abc import Iterator
from copy import deepcopy

from hive.common.jsontext import JSON, JSONObject
from tools.importers.found import Candidate, Found, check_count
from tools.importers.names import notes_on, rename_parameters, safe_name
from tools.importers.openapi.references import mapping
from tools.schemas.walking import subschemas

WRAPPERS = (
    "tools",
    "functions",
    "function",
    "toolConfig",
    "toolSpec",
    "functionDeclarations",
    "function_declarations",
    "items",
    "result",
)
SCHEMA_KEYS = ("input_schema", "inputSchema", "parameters", "parametersJsonSchema", "parameter_definitions")
# Definitions that were written from Python or Java signatures name that language's types.
TYPE_NAMES = {
    **dict.fromkeys(["dict", "map", "hashmap"], "object"),
    **dict.fromkeys(["float", "double"], "number"),
    **dict.fromkeys(["int", "long"], "integer"),
    **dict.fromkeys(["list", "tuple", "arraylist"], "array"),
    **dict.fromkeys(["str", "char"], "string"),
    "bool": "boolean",
}


def read_definitions(document: JSON) -> Found | None:
    entries = list(_entries(document))
    check_count(len(entries))
    title = "Tool definition" if len(entries) == 1 else "Tool definitions"
    return Found("manual", title, [_candidate(entry) for entry in entries]) if entries else None


def _entries(document: JSON) -> Iterator[JSONObject]:
    if isinstance(document, list):
        for item in document:
            yield from _entries(item)
    elif isinstance(document, dict):
        describes = document.keys() & {*SCHEMA_KEYS, "kind", "config", "endpoint", "description"}
        if describes and isinstance(document.get("name"), str) and "tools" not in document:
            yield document
        else:
            yield from _entries([document.get(key) for key in WRAPPERS if key in document])


def _candidate(entry: JSONObject) -> Candidate:
    written = entry["name"].strip()
    name = safe_name(written)
    schema = next((entry[key] for key in SCHEMA_KEYS if entry.get(key)), None)
    if entry.keys() & {"kind", "config", "endpoint"}:
        fields = {key: value for key, value in entry.items() if key not in SCHEMA_KEYS}
        label = f"{entry.get('kind', 'webhook')} tool"
    else:
        fields = {"display_name": entry.get("title"), "description": entry.get("description")}
        fields = {key: value for key, value in fields.items() if isinstance(value, str)}
        if isinstance(output := entry.get("outputSchema") or entry.get("output_schema"), dict):
            fields["output_schema"] = standard_schema(output)
        label = "Function definition"
    if schema is not None:
        fields["input_schema"] = standard_schema(schema)
    candidate = Candidate(fields | {"name": name}, f"definition:{name}", label[:60])
    # Only where no endpoint expects the old names yet.
    renamed = rename_parameters(fields.get("input_schema")) if candidate.needs_endpoint else {}
    candidate.notes += notes_on({written: name} | renamed)
    return candidate


def _from_bare_parameters(parameters: JSONObject) -> JSONObject:
    """`{"city": {"type": "string"}}` is a valid schema too, but one of no parameters."""
    if parameters.keys() <= {"properties", "items", "additionalProperties", "not"}:
        return parameters
    flagged = [name for name, part in parameters.items() if isinstance(part.get("required"), bool)]
    required = [name for name in flagged if parameters[name].pop("required")]
    return {"type": "object", "properties": parameters} | ({"required": required} if required else {})


def standard_schema(schema: JSON) -> JSON:
    schema = deepcopy(schema)
    if isinstance(schema, dict) and schema.keys() == {"json"} and "properties" in mapping(schema["json"]):
        schema = schema["json"]  # As Bedrock wraps it.
    elif isinstance(schema, dict) and schema and all("type" in mapping(part) for part in schema.values()):
        schema = _from_bare_parameters(schema)
    for part in subschemas(schema):
        if isinstance(part.get("type"), str):
            name = part["type"].lower()
            part["type"] = TYPE_NAMES.get(name, name)
            if name == "any":
                del part["type"]
    return schema
