"""The shape of a configuration file. Each item's own fields are checked by the operation that saves it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import MISSING, fields

from django.db.models import Model

from hive.common.errors import Invalid, Problem
from hive.common.jsontext import JSON, JSONObject
from hive.common.validation import check_fields, object_schema, text_schema
from tools.definitions import POLICY_FIELDS
from tools.importers.documents import load
from tools.kinds.base import Definition
from tools.models import Tool, Visibility

FORMAT = 1
MAX_ITEMS = 10_000


def model_defaults(model: type[Model], names: JSONObject) -> JSONObject:
    return {field.name: field.get_default() for field in model._meta.fields if field.name in names}


POLICY_DEFAULTS = model_defaults(Tool, POLICY_FIELDS) | {"visibility": Visibility.WORKSPACE.value}
BUILTIN_DEFAULTS = POLICY_DEFAULTS | {"visibility": Visibility.SHARED.value}
DEFINITION_DEFAULTS = {
    field.name: field.default for field in fields(Definition) if field.default is not MISSING
} | {"input_schema": {"type": "object", "properties": {}}}


def _list(item: JSONObject) -> JSONObject:
    return {"type": "array", "items": item, "maxItems": MAX_ITEMS}


def _open_object(properties: JSONObject, *required: str) -> JSONObject:
    return {"type": "object", "properties": properties, "required": list(required)}


_NAME = text_schema(255, required=True)
_VERSION = {"pins": {"type": "object", "additionalProperties": _NAME}, "ungranted_secrets": _list(_NAME)}
_TOOL = {
    "name": _NAME,
    "imported": object_schema(
        {"source": {"enum": ["openapi", "curl", "mcp"]}, "origin": text_schema(10_000)}, "source"
    ),
    "cases": _list(_open_object({"name": _NAME}, "name")),
    "older_versions": _list(_open_object({"version": _NAME, **_VERSION}, "version")),
    **_VERSION,
}
_ASSIGNMENT = _open_object({"tool_id": _NAME, "version": {"type": ["string", "integer"]}}, "tool_id")
_AGENT = {"name": _NAME, "files": _list(_NAME), "tools": _list(_ASSIGNMENT | {"type": ["object", "string"]})}
SCHEMA = object_schema(
    {
        "hive": {"const": FORMAT},
        "secrets": _list(_NAME),
        "variables": {"type": "object", "additionalProperties": {"type": "string"}},
        "providers": _list(_open_object({"name": _NAME}, "name")),
        "tools": _list(_open_object(_TOOL, "name")),
        "agents": _list(_open_object(_AGENT, "name")),
        "alert_rules": _list({"type": "object"}),
    }
)
# What a tool has in a file, beyond its fields in the API.
TOOL_EXTRAS = {"version", *_TOOL} - {"name"}


def read_document(source: str | bytes) -> JSONObject:
    document = load(source, unique_keys=True)
    if not isinstance(document, dict) or not document.keys() & SCHEMA["properties"].keys():
        raise Invalid(
            "This is not a Hive configuration, which has a section such as tools or agents at its top. "
            "To bring in an API's description, use Import."
        )
    document = _without_nulls(document)  # In YAML, a heading with nothing under it is null.
    for section in ("providers", "tools", "agents"):
        if isinstance(document.get(section), list):
            document[section] = [_tidy(item) for item in document[section]]
    check_fields(document, SCHEMA)
    for section in ("providers", "tools"):
        for name, count in Counter(item["name"] for item in document.get(section, [])).items():
            if count > 1:
                raise Invalid.field(section, f"{name} is listed {count} times. Keep one.")
    return document


def _without_nulls(item: JSONObject) -> JSONObject:
    return {key: value for key, value in item.items() if value is not None}


def _tidy(item: JSON) -> JSON:
    if not isinstance(item, dict):
        return item
    return _without_nulls(item) | (
        {"name": item["name"].strip()} if isinstance(item.get("name"), str) else {}
    )


def without_defaults(item: JSONObject, defaults: JSONObject) -> JSONObject:
    return {key: value for key, value in item.items() if key not in defaults or value != defaults[key]}


class ItemProblem(Problem):
    """A problem that already names the item that it is about."""


@contextmanager
def about(item: str) -> Iterator[None]:
    try:
        yield
    except ItemProblem:
        raise
    except Problem as problem:
        named = ItemProblem(f"{item}: {problem.message}", problem.fields)
        named.status, named.code = problem.status, problem.code
        raise named from None
