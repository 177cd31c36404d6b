"""Whether a schema may be saved."""

import re

import regex
from jsonschema.exceptions import best_match
from jsonschema.protocols import Validator

from hive.common.errors import Invalid
from hive.common.jsontext import JSONObject
from tools.schemas.validators import dialect_of
from tools.schemas.walking import BRANCHES, alternatives, children, resolve, subschemas

DIALECTS = [
    *(f"http://json-schema.org/draft-0{draft}/schema" for draft in (4, 6, 7)),
    *(f"https://json-schema.org/draft/{draft}/schema" for draft in ("2019-09", "2020-12")),
]
PARAMETER_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")  # The most that every model provider accepts.
# The regex package writes out each least count, as in a{1000}, at about 300 bytes a character.
MAX_UNROLLED_PATTERN = 10_000
PATTERN_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\]){1,200}\]|\{\d+|.", re.DOTALL)


def check_schema(schema: JSONObject, path: str) -> None:
    declared = schema.get("$schema", "http://json-schema.org/draft-07/schema#")
    if not isinstance(declared, str) or declared.removesuffix("#") not in DIALECTS:
        raise Invalid.field(path, f"$schema must name one of these drafts: {', '.join(DIALECTS)}.")
    dialect = dialect_of(schema)
    meta = dialect(dialect.META_SCHEMA)
    _check_syntax(schema, meta, path)
    parts = list(subschemas(schema))
    for keyword, child in (entry for part in parts for entry in children(part)):
        # A dialect's rules pass over the keywords of other dialects, but Hive and the providers read them.
        if keyword not in dialect.VALIDATORS and isinstance(child, dict):
            _check_syntax(child, meta, path, keyword)
    known = {id(part) for part in parts}
    for part in parts:
        _check_patterns(part, path)
        for reference in (part[key] for key in ("$ref", "$dynamicRef", "$recursiveRef") if key in part):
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


def _check_syntax(schema: JSONObject, meta: Validator, path: str, *within: str) -> None:
    if error := best_match(meta.iter_errors(schema)):
        place = ".".join(map(str, [*within, *error.absolute_path])) or "the top"
        raise Invalid.field(path, f"is not valid JSON Schema at {place}: {error.message[:300]}.")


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
        if _unrolled_length(pattern) > MAX_UNROLLED_PATTERN:
            raise Invalid.field(
                path, f"the pattern {pattern!r:.100} repeats too much. Use minLength for long text."
            )
        try:
            regex.compile(pattern)
        except (regex.error, TypeError, RecursionError, OverflowError) as error:
            raise Invalid.field(
                path, f"the pattern {pattern!r:.100} is not a regular expression: {error}."
            ) from None


def _unrolled_length(pattern: str) -> int:
    lengths, last = [0], 0  # Of each group that is open, and of what a count would repeat.
    for token in PATTERN_TOKEN.findall(pattern):
        if token == "(":
            lengths.append(0)
            continue
        if token == ")" and len(lengths) > 1:
            added = last = lengths.pop()
        elif token[1:].isdecimal() and token[0] == "{":
            added = last * (max(1, int(token[1:20])) - 1)
        elif token.isspace():  # In verbose mode it does not come between a group and its count.
            added = 1
        else:
            added = last = 1
        lengths[-1] += added
    return sum(lengths)
