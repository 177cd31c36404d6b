"""The parameters that a database tool's configuration implies."""

from hive.common.jsontext import JSONObject
from tools.errors import CallError
from tools.kinds.database.rows import DEFAULT_ROWS, MAX_ROWS
from tools.kinds.database.statement import DIALECTS, MAX_QUERY_CHARACTERS, Slot, Statement, read_statement

TEXT = {"type": "string"}
OWN_QUERY_SCHEMA: JSONObject = {
    "type": "object",
    "properties": {
        "query": {
            "type": "string",
            "description": "One SELECT statement.",
            "maxLength": MAX_QUERY_CHARACTERS,
        },
        "limit": {
            "type": "integer",
            "description": "The most rows to return.",
            "default": DEFAULT_ROWS,
            "minimum": 1,
            "maximum": MAX_ROWS,
        },
    },
    "required": ["query"],
}


def is_argument(name: str) -> bool:
    """False for `context.x` and `agent.params.x`."""
    return "." not in name


def fixed_statement(config: JSONObject) -> Statement:
    """Which server it is, only the secret tells. So a query may be saved if either would take it."""
    errors = []
    for dialect in ["sqlite"] if "file" in config else [name for name in DIALECTS if name != "sqlite"]:
        try:
            return read_statement(config["query"], dialect)
        except CallError as error:
            errors.append(error)
    raise errors[0]


def implied_schema(config: JSONObject, declared: JSONObject | None = None) -> JSONObject:
    """`declared` with a required parameter added for each that the configuration needs and it lacks."""
    schema: JSONObject = {"type": "object"} | (declared or {})
    properties = schema.get("properties", {})
    if not config.get("query"):
        return schema if "query" in properties else OWN_QUERY_SCHEMA
    slots = [slot for slot in fixed_statement(config).slots if is_argument(slot.name)]
    optional = {slot.name for slot in slots if slot.null_test}
    added: JSONObject = {}
    for slot in slots:
        if slot.name not in properties and added.get(slot.name, TEXT) == TEXT:
            added[slot.name] = _schema_of(slot)
    required = [*schema.get("required", []), *(name for name in added if name not in optional)]
    return schema | {"properties": properties | added} | ({"required": required} if required else {})


def _schema_of(slot: Slot) -> JSONObject:
    if slot.type == "array":
        return {"type": "array", "items": dict(TEXT)}
    return {"type": "array", "items": {"type": slot.type}} if slot.listed else {"type": slot.type}
