"""Schemas as MCP clients can use them. One that a client cannot compile may lose it the whole list."""

import re
from collections.abc import KeysView

from jsonschema import Draft202012Validator

from hive.common.jsontext import JSONObject
from tools.kinds.base import Definition
from tools.schemas.publishing import portable
from tools.schemas.validators import dialect_of
from tools.schemas.walking import subschemas

DRAFT_7 = "http://json-schema.org/draft-07/schema#"
# Without `$schema`, MCP means draft 2020-12, which reads these keywords in another way than Hive does.
DRAFT_7_ONLY = {"additionalItems", "dependencies"}
# Hive does not hold a result to these, so a client that did would throw away a success.
UNCHECKED = ("format", "nullable", "id")
# A regular expression that reads alike in Python and, with the u flag, in JavaScript.
COMMON_PATTERN = re.compile(
    r"""(?: \\[dDwWsSbBnrt^$\\.*+?()\[\]{}|/]
          | \[ (?: \\[dDwWsS](?!-[^\]]) | \\[nrt^$\\.*+?()\[\]{}|/-] | [^\\\[\]] )+ \]
          | \( (?: \?[:=!] | (?!\?) )
          | (?: \{\d++,?\d*+\} | [*+?] ) (?!\+)
          | [^\\\[\]({}*+?]
        )*+""",
    re.VERBOSE,
)


def published(schema: JSONObject) -> JSONObject:
    schema = portable(schema)
    if any(part.keys() & DRAFT_7_ONLY or isinstance(part.get("items"), list) for part in subschemas(schema)):
        schema.setdefault("$schema", DRAFT_7)
    return schema


def output_schema(definition: Definition, modern: bool) -> JSONObject | None:
    """Clients hold each result to it, so it is listed only if they would judge as Hive has."""
    schema = definition.output_schema
    if not schema or not (modern or schema.get("type") == "object"):  # Older revisions allow only objects.
        return None
    known = dialect_of(schema).VALIDATORS.keys()
    if "draft-04" in schema.get("$schema", "") or not all(
        _reads_alike(part, known) for part in subschemas(schema)
    ):
        return None
    schema = published(schema)
    schema.pop("$id", None)  # A client takes two schemas with one id for the same.
    for part in subschemas(schema):
        for keyword in UNCHECKED:
            part.pop(keyword, None)
    return schema


def _reads_alike(part: JSONObject, known: KeysView[str]) -> bool:
    rules = part.keys() & Draft202012Validator.VALIDATORS.keys()
    # Up to draft 7, whatever stands beside a reference is ignored.
    ignored = rules - ({"$ref"} if "$ref" in part and "unevaluatedItems" not in known else known)
    patterns = [part.get("pattern", ""), *part.get("patternProperties", ())]
    return not ignored and all(map(COMMON_PATTERN.fullmatch, patterns))
