"""A schema from one result. It is lenient, since one example cannot show what else a service may send."""

from hive.common.jsontext import JSON, JSONObject
from tools.schemas.arguments import TYPES

MAX_DEPTH = 8
MAX_PROPERTIES = 100  # An object with more is keyed by ids, not by the names of fields.


def infer_schema(result: JSON) -> JSONObject:
    """Nothing is required, and anything below the top may be null."""
    schema = _infer([result], MAX_DEPTH)
    return schema | {"type": schema["type"][0]} if schema else {}


def _infer(examples: list[JSON], depth: int) -> JSONObject:
    found = (TYPES[type(example)] for example in examples if example is not None)
    types = list(dict.fromkeys("number" if name == "integer" else name for name in found))
    if not types or not depth:
        return {}
    schema: JSONObject = {"type": [*types, "null"]}
    values: dict[str, list[JSON]] = {}
    for example in examples:
        for name, value in example.items() if isinstance(example, dict) else ():
            values.setdefault(name, []).append(value)
    if 0 < len(values) <= MAX_PROPERTIES:
        schema["properties"] = {name: _infer(each, depth - 1) for name, each in values.items()}
    if "array" in types:
        items = [item for example in examples if isinstance(example, list) for item in example]
        schema["items"] = _infer(items, depth - 1)
    return schema
