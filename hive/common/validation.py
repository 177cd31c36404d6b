"""Checks what people send to Hive's own operations, against the schemas that also document the API."""

from collections.abc import Iterator
from itertools import islice

from jsonschema import Draft7Validator, ValidationError

from hive.common import jsontext
from hive.common.errors import Invalid
from hive.common.jsontext import JSON, JSONObject

MAX_PROBLEMS = 10


def storable(text: str) -> str:
    """Without what a database's text column cannot hold: NUL, and half of a surrogate pair."""
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")


def text_schema(max_length: int, *, required: bool = False) -> JSONObject:
    """A string that is bound for a text column."""
    return {"type": "string", "minLength": int(required), "maxLength": max_length, "format": "storable"}


def object_schema(properties: JSONObject, *required: str) -> JSONObject:
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return schema | ({"required": list(required)} if required else {})


_formats = type(Draft7Validator.FORMAT_CHECKER)(formats=())
_formats.checks("storable")(lambda value: not isinstance(value, str) or storable(value) == value)


def check_fields(value: JSON, schema: JSONObject, prefix: str = "") -> None:
    errors = Draft7Validator(schema, format_checker=_formats).iter_errors(value)
    if problems := describe_errors(errors, prefix):
        raise Invalid(join_problems(problems), problems)


def check_size(value: JSON, path: str, max_bytes: int, max_depth: int = 64) -> None:
    if jsontext.deeper_than(value, max_depth):
        raise Invalid.field(path, f"is nested more than {max_depth} deep.")
    if len(jsontext.dumps(value).encode()) > max_bytes:
        raise Invalid.field(path, f"is larger than the limit of {size_in_words(max_bytes)}.")


def size_in_words(size: int) -> str:
    return f"{size / 2**20:.3g} MB" if size >= 2**20 else f"{size / 1024:.0f} KB"


def describe_errors(errors: Iterator[ValidationError], prefix: str = "") -> dict[str, str]:
    """What is wrong, by dotted path. It never repeats a value, which may be long or secret."""
    problems: dict[str, str] = {}
    for error in islice(errors, MAX_PROBLEMS):
        for path, problem in islice(_describe(error), MAX_PROBLEMS):
            problems.setdefault(
                storable(".".join(str(part)[:80] for part in [prefix, *path] if part != "")), problem
            )
    return problems


def join_problems(problems: dict[str, str]) -> str:
    return " ".join(
        f"{path}: {problem}" if path else f"The value {problem}" for path, problem in problems.items()
    )


TYPE_NAMES = {
    dict: "an object",
    list: "an array",
    str: "a string",
    bool: "a boolean",
    int: "an integer",
    float: "a number",
    type(None): "null",
}
RULES = {
    "minimum": "must be at least {}.",
    "maximum": "must be at most {}.",
    "exclusiveMinimum": "must be more than {}.",
    "exclusiveMaximum": "must be less than {}.",
    "multipleOf": "must be a multiple of {}.",
    "minLength": "must have at least {} characters.",
    "maxLength": "must have at most {} characters.",
    "minItems": "must have at least {} items.",
    "maxItems": "must have at most {} items.",
    "uniqueItems": "must not repeat an item.",
    "pattern": "must match the pattern {}.",
    "format": "must be a valid {}.",
    "enum": "must be one of {}.",
    "const": "must be {}.",
}


def _describe(error: ValidationError) -> Iterator[tuple[list[str | int], str]]:
    path, keyword, rule = list(error.absolute_path), str(error.validator), error.validator_value
    value: JSON = error.instance
    schema: JSON = error.schema
    if keyword == "required":
        yield from (([*path, name], "is required.") for name in schema["required"] if name not in value)
    elif keyword == "additionalProperties" and "patternProperties" not in schema:
        known = schema.get("properties", {})
        hint = f"Use only: {', '.join(known)[:500]}." if known else "Send none."
        yield from (([*path, name], f"is not known. {hint}") for name in value if name not in known)
    elif keyword == "type":
        wanted = rule if isinstance(rule, str) else " or ".join(schema["type"])
        yield path, f"must be of type {wanted}, not {TYPE_NAMES.get(type(value), 'something else')}."
    elif (keyword, rule) == ("format", "storable"):
        yield path, "has a character that cannot be stored, such as NUL."
    elif (keyword, rule) == ("minLength", 1):
        yield path, "must not be empty."
    elif keyword in RULES:
        yield (
            path,
            RULES[keyword].format(rule if keyword in ("pattern", "format") else jsontext.dumps(rule)[:500]),
        )
    else:
        yield path, f"does not satisfy {keyword}: {jsontext.dumps(rule)[:500]}."
