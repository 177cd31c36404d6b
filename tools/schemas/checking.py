"""Whether a schema may be saved."""

import re

import regex
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for

from hive.common.errors import Invalid
from hive.common.jsontext import JSONObject
from tools.schemas.validators import dialect_of
from tools.schemas.walking import BRANCHES, alternatives, resolve, subschemas

PARAMETER_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")  # The most that every model provider accepts.


def check_schema(schema: JSONObject, path: str) -> None:
    declared = schema.get("$schema", "http://json-schema.org/draft-07/schema#")
    if (
        not isinstance(declared, str)
        or "draft-03" in declared
        or not validator_for({"$schema": declared}, None)
    ):  # type: ignore[arg-type]
        raise Invalid.field(path, "$schema must name draft 4, 6, 7, 2019-09 or 2020-12 of JSON Schema.")
    dialect = dialect_of(schema)
    if error := best_match(dialect(dialect.META_SCHEMA).iter_errors(schema)):
        place = ".".join(map(str, error.absolute_path)) or "the top"
        raise Invalid.field(path, f"is not valid JSON Schema at {place}: {error.message[:300]}.")
    parts = list(subschemas(schema))
    known = {id(part) for part in parts}
    for part in parts:
        _check_patterns(part, path)
        for reference in filter(None, map(part.get, ("$ref", "$dynamicRef", "$recursiveRef"))):
            if not str(reference).startswith("#"):
                raise Invalid.field(
                    path, f"the reference {reference} is remote. Put what it names under $defs."
                )
            target = resolve(reference, schema)
            if not isinstance(target, bool) and id(target) not in known:
                raise Invalid.field(
                    path, f"the reference {reference} leads to no schema. Keep them under $defs."
                )
            if any(other is part for other in alternatives(target, schema)):
                raise Invalid.field(path, f"the reference {reference} only leads back to itself.")
    for keyword in ("$defs", "definitions"):  # Each dialect's own rules look into only one of these.
        for name, part in schema[keyword].items() if isinstance(schema.get(keyword), dict) else ():
            if not dialect(dialect.META_SCHEMA).is_valid(part):
                raise Invalid.field(path, f"is not valid JSON Schema at {keyword}.{name}.")


def check_input_schema(schema: JSONObject, path: str = "input_schema") -> None:
    check_schema(schema, path)
    if schema.get("type") != "object":
        raise Invalid.field(path, 'must have "type": "object", because arguments have names.')
    parts = alternatives(schema, schema, (*BRANCHES, "then", "else"))
    for name in (name for part in parts for name in part.get("properties", {})):
        if not PARAMETER_NAME.fullmatch(name):
            raise Invalid.field(
                path,
                f"model providers refuse the parameter name {name[:100]!r}. "
                "Use 1 to 64 letters, digits, underscores, dots or hyphens.",
            )


def _check_patterns(schema: JSONObject, path: str) -> None:
    for pattern in [schema.get("pattern", ""), *schema.get("patternProperties", {})]:
        try:
            regex.compile(pattern)
        except (regex.error, TypeError, RecursionError, OverflowError) as error:
            raise Invalid.field(
                path, f"the pattern {pattern!r:.100} is not a regular expression: {error}."
            ) from None
