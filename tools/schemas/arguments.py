"""From what a model sent to what a tool receives."""

from functools import cached_property
from itertools import islice
from typing import cast

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from hive.common.validation import MAX_PROBLEMS, join_problems, size_in_words, storable
from tools.errors import CallError
from tools.limits import MAX_ARGUMENT_BYTES, MAX_NESTING
from tools.schemas.validators import compile_schema, problems_with
from tools.schemas.walking import BRANCHES, alternatives

TYPES = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    list: "array",
    dict: "object",
    type(None): "null",
}


class Parameters:
    def __init__(self, schema: JSONObject) -> None:
        self.validator = compile_schema(schema, formats=True)
        self.schema = schema = cast(JSONObject, self.validator.schema)
        self._shape = _Shape(schema, self)
        parts = alternatives(schema, schema, (*BRANCHES, "if", "then", "else"))
        self._names = dict.fromkeys(
            name for part in parts for key in ("properties", "required") for name in part.get(key, ())
        )
        self._open = any(
            part.get("additionalProperties", part.get("unevaluatedProperties", False)) is not False
            for part in parts
        )
        patterns: JSONObject = {
            pattern: {} for part in parts for pattern in part.get("patternProperties", ())
        }
        self._patterns = compile_schema({"patternProperties": patterns, "additionalProperties": False})

    def accept(self, arguments: JSON) -> JSONObject:
        """The arguments with defaults filled in and clear slips of type mended, or `invalid_arguments`."""
        if isinstance(arguments, str):
            arguments = _read_text(arguments)
        _check_size(arguments)
        arguments = self._shape.mend({} if arguments is None else arguments)
        if not isinstance(arguments, dict):
            raise CallError("invalid_arguments", "The arguments must be a JSON object.")
        if problems := self._undeclared(arguments) | problems_with(arguments, self.validator):
            raise CallError(
                "invalid_arguments", f"Invalid arguments. {join_problems(problems)}", fields=problems
            )
        return arguments

    def _undeclared(self, arguments: JSONObject) -> dict[str, str]:
        if self._open or arguments.keys() <= self._names.keys():
            return {}
        unnamed = dict.fromkeys(name for name in arguments if name not in self._names)
        if not problems_with(unnamed, self._patterns):
            return {}
        others = (name for name in unnamed if problems_with({name: None}, self._patterns))
        hint = (
            f"The parameters are: {', '.join(self._names)[:500]}." if self._names else "This tool takes none."
        )
        return {storable(name[:80]): f"is not a parameter. {hint}" for name in islice(others, MAX_PROBLEMS)}


def _read_text(text: str) -> JSON:
    """Some providers send the arguments as JSON text, and nothing at all when there are none."""
    try:
        return jsontext.loads(text) if text.strip() else None
    except ValueError as error:
        message = f"The arguments are not valid JSON: {error}. Send one JSON object."
        raise CallError("invalid_arguments", message, reason="malformed arguments") from None


def _check_size(arguments: JSON) -> None:
    if jsontext.deeper_than(arguments, MAX_NESTING):
        message = f"The arguments are nested deeper than the limit of {MAX_NESTING} levels."
        raise CallError("invalid_arguments", message, reason="arguments too deep")
    if len(jsontext.dumps(arguments).encode()) > MAX_ARGUMENT_BYTES:
        message = f"The arguments are larger than the limit of {size_in_words(MAX_ARGUMENT_BYTES)}."
        raise CallError("invalid_arguments", message, reason="arguments too large")


class _Shape:
    """What a schema says for certain about one value. It is built on demand, as schemas can be cyclic."""

    def __init__(self, schema: JSON, owner: Parameters) -> None:
        self._schema = schema
        self._owner = owner
        self._certain = alternatives(schema, owner.schema, ("allOf",))
        possible = alternatives(schema, owner.schema)
        self._types = {name for part in possible for name in types_in(part)}
        if "number" in self._types:
            self._types.add("integer")
        # As in "an integer, or anything that matches this pattern", where the types do not tell all.
        self._loose = any(not types_in(part) and not part.keys() & {*BRANCHES, "$ref"} for part in possible)
        # With one structured alternative, as in "a Book or null", it is clear which one is meant.
        structured = [part for part in possible if "properties" in part or "items" in part]
        self._parts = self._certain + structured if len(structured) == 1 else self._certain

    @cached_property
    def _properties(self) -> dict[str, "_Shape"]:
        found = {name: child for part in self._parts for name, child in part.get("properties", {}).items()}
        return {name: _Shape(child, self._owner) for name, child in found.items()}

    @cached_property
    def _required(self) -> set[str]:
        return {name for part in self._parts for name in part.get("required", ())}

    @cached_property
    def _items(self) -> "_Shape | None":
        uniform = (
            part for part in self._parts if isinstance(part.get("items"), dict) and "prefixItems" not in part
        )
        return next((_Shape(part["items"], self._owner) for part in uniform), None)

    @cached_property
    def _nullable(self) -> bool:
        return self._allows(None)

    @cached_property
    def _default(self) -> str | None:
        """As JSON text, so that each call gets a copy. A default that breaks its own schema is only a remark."""
        for part in self._certain:
            if "default" in part and self._allows(value := self._convert(part["default"])):
                return jsontext.dumps(value)
        return None

    def _allows(self, value: JSON) -> bool:
        return not problems_with(value, self._owner.validator.evolve(schema=self._schema))

    def mend(self, value: JSON) -> JSON:
        value = self._convert(value)
        if isinstance(value, list) and self._items:
            return [self._items.mend(item) for item in value]
        if not isinstance(value, dict) or not self._properties:
            return value
        mended = dict(value)
        for name, shape in self._properties.items():
            if name in value and (value[name] is not None or shape._nullable or name in self._required):
                mended[name] = shape.mend(value[name])
            elif shape._default is not None:
                mended[name] = jsontext.loads(shape._default)
            else:
                mended.pop(name, None)
        return mended

    def _convert(self, value: JSON) -> JSON:
        if not self._types or TYPES[type(value)] in self._types:
            return value
        if (
            isinstance(value, float)
            and value.is_integer()
            and abs(value) < 2**53
            and "integer" in self._types
        ):
            return int(value)
        if isinstance(value, str) and not (self._loose and self._allows(value)):
            text = value.strip()
            try:
                parsed = jsontext.loads(text.lower() if len(text) <= len("false") else text)
            except ValueError:
                return value
            if isinstance(parsed, str) or parsed is None or jsontext.deeper_than(parsed, MAX_NESTING):
                return value
            parsed = self._convert(parsed)
            return parsed if TYPES[type(parsed)] in self._types else value
        return value


def types_in(schema: JSONObject) -> list[str]:
    declared = schema.get("type") or [TYPES[type(value)] for value in schema.get("enum", ())]
    return [declared] if isinstance(declared, str) else declared
