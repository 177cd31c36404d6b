from copy import deepcopy

from hive.common.jsontext import JSONObject
from tools.schemas.walking import mend_array_enum, subschemas


def portable(schema: JSONObject) -> JSONObject:
    """The same schema, spelled so that no provider or MCP client refuses a whole list over it."""
    schema = deepcopy(schema)
    for part in subschemas(schema):
        part.pop("x-mcp-header", None)  # It would oblige Hive to check Mcp-Param-* headers.
        mend_array_enum(part)
        types = part.get("type", [])
        if "array" in ([types] if isinstance(types, str) else types):
            part.setdefault("items", {})
        for name, child in part.get("properties", {}).items():
            if isinstance(child, bool):
                part["properties"][name] = {} if child else {"not": {}}
    if schema.get("type") == "object":
        schema.setdefault("properties", {})
    return schema
