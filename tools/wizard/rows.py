"""The parameter builder's rows, from a JSON Schema and back.

A row carries the schema that it came from, and only the fields that were edited are written over it.
So a keyword that the builder has no field for is never lost.
"""

from dataclasses import dataclass, field, replace

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from tools.schemas.arguments import TYPES

ROW_TYPES = ("string", "number", "integer", "boolean", "array", "object")
TEXT_FIELDS = ("name", "type", "item_type", "description", "default", "allowed")
STRUCTURE = {"array": ("items",), "object": ("properties", "required", "additionalProperties")}
EXAMPLES = {"number": "2.5", "integer": "10", "boolean": "true", "array": '["a", "b"]', "object": '{"a": 1}'}


@dataclass
class Row:
    name: str = ""
    type: str = "string"  # Empty: any type, or one that only the JSON can express.
    item_type: str = "string"
    required: bool = False
    description: str = ""
    default: str = ""
    allowed: str = ""
    children: list["Row"] = field(default_factory=list)
    original: JSON = None  # [name, schema], with the children's schemas left out. None for a new row.
    key: str = ""  # What its form fields are named by.
    errors: dict[str, str] = field(default_factory=dict)

    @property
    def nests(self) -> bool:
        return (self.item_type if self.type == "array" else self.type) == "object"

    @property
    def original_text(self) -> str:
        return jsontext.dumps(self.original)

    @property
    def other_keywords(self) -> list[str]:
        schema = self.original[1] if self.original and isinstance(self.original[1], dict) else {}
        shown = ("type", "description", "default", "enum", "items", "properties", "required")
        return [keyword for keyword in schema if keyword not in shown]


def rows_of(schema: JSONObject) -> list[Row]:
    required = set(schema.get("required", ()))
    rows = []
    for name, child in schema.get("properties", {}).items():
        row = _shown(name, child)
        row.required = name in required
        if row.nests and row.type == "array":
            row.children, child = rows_of(child["items"]), child | {"items": hollow(child["items"])}
        elif row.nests:
            row.children, child = rows_of(child), hollow(child)
        row.original = [name, child]
        rows.append(row)
    return rows


def hollow(schema: JSONObject) -> JSONObject:
    """The schema with only the names of its properties, whose rows carry the rest."""
    return (
        schema | {"properties": dict.fromkeys(schema["properties"], True)}
        if "properties" in schema
        else schema
    )


def _type_of(schema: JSON) -> str:
    declared = schema.get("type") if isinstance(schema, dict) else None
    types = [name for name in (declared if isinstance(declared, list) else [declared]) if name != "null"]
    return types[0] if len(types) == 1 and types[0] in ROW_TYPES else ""


def _shown(name: str, schema: JSON) -> Row:
    schema = schema if isinstance(schema, dict) else {}
    row = Row(name, _type_of(schema), description=schema.get("description", ""))
    if row.type == "array":
        row.item_type = _type_of(schema.get("items"))
    if "default" in schema:
        row.default = _text_of(schema["default"], row.type)
    holder = schema.get("items") if row.type == "array" else schema
    if isinstance(holder, dict) and holder.get("enum"):
        values, value_type = holder["enum"], _type_of(holder)
        row.allowed = ", ".join(_text_of(value, value_type) for value in values)
        if not _reads_as(row.allowed, value_type, values):
            row.allowed = jsontext.dumps(values)
    return row


def _text_of(value: JSON, value_type: str) -> str:
    return value if value_type == "string" and isinstance(value, str) else jsontext.dumps(value)


def _reads_as(text: str, value_type: str, values: list[JSON]) -> bool:
    try:
        return text.isprintable() and _read_allowed(text, value_type) == values
    except ValueError:
        return False


def _read_value(text: str, value_type: str) -> JSON:
    if value_type == "string":
        return text
    try:
        value = jsontext.loads(text.lower() if value_type == "boolean" else text)
    except ValueError:
        value = text
    found = TYPES[type(value)]
    if value_type not in ("", found) and (value_type, found) != ("number", "integer"):
        raise ValueError(f"Write a value of type {value_type}, such as {EXAMPLES[value_type]}.")
    return value


def _read_allowed(text: str, value_type: str) -> list[JSON]:
    if text.lstrip().startswith("["):
        try:
            return list(jsontext.loads(text))
        except ValueError:
            raise ValueError(
                'Separate the values with commas, or write a JSON array: ["a, b", "c"].'
            ) from None
    return [_read_value(part.strip(), value_type) for part in text.split(",") if part.strip()]


def schema_of(rows: list[Row], holder: JSONObject) -> JSONObject:
    """`holder`, which is hollow, with these rows as its properties. What is wrong goes in a row's `errors`."""
    properties: JSONObject = {}
    required: list[str] = []
    for row in rows:
        if row.original is None and row == replace(Row(), key=row.key):
            continue
        name = row.original[0] if row.original and _same(row.name, row.original[0]) else row.name.strip()
        if not name and not (row.original and row.original[0] == ""):
            row.errors["name"] = "Name this parameter, or remove it."
        elif name in properties:
            row.errors["name"] = f"There is already a parameter named {name}."
        else:
            properties[name] = _schema_of_row(row)
            required += [name] * row.required
    schema = dict(holder)
    if properties or "properties" in holder:
        schema["properties"] = properties
    # A name can be required without being a property, and the list has an order of its own.
    had_row, before = holder.get("properties", {}), holder.get("required", [])
    kept = [name for name in before if name in required or not (name in had_row or name in properties)]
    if names := list(dict.fromkeys(kept + required)):
        schema["required"] = names
    elif before:
        del schema["required"]
    return schema


def _same(typed: str, shown: str, line_end: str = "") -> bool:
    """Equal but for what a browser does to a field's text: an input drops line ends, a textarea changes them."""

    def plain(text: str) -> str:
        text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\n", line_end)
        return text.replace("\0", "\ufffd")

    return plain(typed) == plain(shown)


def _schema_of_row(row: Row) -> JSON:
    original = row.original[1] if row.original else {}
    before = _shown("", original)
    schema = _retyped(original if isinstance(original, dict) else {}, row.type)
    holder, value_type = schema, row.type
    if row.type == "array":
        items, value_type = schema.get("items"), row.item_type
        holder = _retyped(items if isinstance(items, dict) else {}, value_type)
    retyped = before.type != row.type or (row.type == "array" and before.item_type != row.item_type)

    if not _same(row.description, before.description, "\n"):
        _put(schema, "description", row.description.replace("\r\n", "\n").strip())
    if retyped or not _same(row.default, before.default):
        try:
            if row.default.strip():
                schema["default"] = _read_value(row.default.strip(), row.type)
            else:
                schema.pop("default", None)
        except ValueError as error:
            row.errors["default"] = str(error)
    if retyped or not _same(row.allowed, before.allowed):
        try:
            if holder is not schema and before.type != "array":
                schema.pop("enum", None)
            _put(holder, "enum", [] if row.nests else _read_allowed(row.allowed, value_type))
        except ValueError as error:
            row.errors["allowed"] = str(error)
    if row.nests:
        holder = schema_of(row.children, holder)
    if row.type != "array":
        return holder if holder or isinstance(original, dict) else original
    if holder or isinstance(schema.get("items"), dict) or before.type != "array":
        schema["items"] = holder
    return schema


def _retyped(schema: JSONObject, new_type: str) -> JSONObject:
    old_type = _type_of(schema)
    if old_type == new_type:
        return dict(schema)
    nullable = isinstance(schema.get("type"), list) and "null" in schema["type"]
    changed = {key: value for key, value in schema.items() if key not in STRUCTURE.get(old_type, ())}
    _put(changed, "type", [new_type, "null"] if nullable and new_type else new_type)
    if new_type == "object" and "properties" in changed:  # Rows never stood for these, so none replaces them.
        changed = {"allOf": [{"properties": changed.pop("properties")}], **changed}
    return changed


def _put(schema: JSONObject, keyword: str, value: JSON) -> None:
    if value:
        schema[keyword] = value
    else:
        schema.pop(keyword, None)
