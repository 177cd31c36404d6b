"""A tool as the API spells it: reading, checking and writing."""

from dataclasses import asdict, fields

from hive.common.errors import Invalid
from hive.common.jsontext import JSONObject, timestamp
from hive.common.validation import check_fields, check_size, object_schema, text_schema
from hive.workspaces.models import Membership, Role
from tools.conditions import check_condition
from tools.kinds.base import Definition, Scope
from tools.kinds.registry import KINDS, kind_named
from tools.limits import MAX_CALL_SECONDS, MAX_DEFINITION_BYTES
from tools.models import Secret, Tool, ToolVersion, Variable, Visibility
from tools.names import check_name
from tools.schemas.checking import check_input_schema, check_schema

VERSIONED = [field.name for field in fields(Definition)]
POLICY_FIELDS = {
    "enabled": {"type": "boolean"},
    "visibility": {"enum": Visibility.values},
    "requires_approval": {"type": "boolean"},
    "require_passing_cases": {"type": "boolean"},
    "rate_limit": object_schema(
        {
            "calls": {"type": "integer", "minimum": 1, "maximum": 1_000_000},
            "seconds": {"type": "integer", "minimum": 1, "maximum": 31 * 86400},
            "per": {"enum": ["caller", "tool"]},
        },
        "calls",
        "seconds",
    )
    | {"type": ["object", "null"]},
    "access": object_schema(
        {"roles": {"type": "array", "items": {"enum": Role.values}}, "condition": text_schema(2000)}
    )
    | {"type": ["object", "null"]},
    "namespace": text_schema(64, required=True),
    "tags": {"type": "array", "items": text_schema(64, required=True), "maxItems": 50},
}
TOOL_SCHEMA = object_schema(
    {
        "name": {"type": "string"},
        "display_name": text_schema(200),
        "description": text_schema(20_000),
        "kind": {"enum": [name for name in KINDS if name != "builtin"]},
        "config": {"type": "object"},
        "input_schema": {"type": "object"},
        "output_schema": {"type": ["object", "null"]},
        "auth": {"type": ["object", "null"]},
        "timeout_seconds": {"type": "number", "exclusiveMinimum": 0, "maximum": MAX_CALL_SECONDS},
        "retries": {"type": "integer", "minimum": 0, "maximum": 10},
        **POLICY_FIELDS,
    },
    "name",
    "kind",
    "config",
)
# Replies add these. They are ignored on the way in, so that a reply can be sent back as it is.
REPLY_FIELDS = {
    "version": {"type": "integer"},
    "revision": {
        "type": "integer",
        "description": "Send it with a PATCH to get 409 if someone else saved first.",
    },
    "source": {"type": "string"},
    "author": {"type": ["string", "null"]},
    "created_at": {"type": "string"},
    "updated_at": {"type": "string"},
}


def scope_of(member: Membership) -> Scope:
    secrets, variables = (
        frozenset(model.objects.filter(workspace_id=member.workspace_id).values_list("name", flat=True))
        for model in (Secret, Variable)
    )
    return Scope(member.workspace_id, member.user_id, member.is_admin, secrets, variables)


def standard_spelling(given: JSONObject) -> JSONObject:
    """Reads `parameters` as `input_schema`, `endpoint` as a webhook, and null as empty."""
    given = {key: value for key, value in given.items() if key not in REPLY_FIELDS}
    if "parameters" in given and "input_schema" not in given:
        given["input_schema"] = given.pop("parameters")
    if "endpoint" in given:
        if "config" in given or given.get("kind", "webhook") != "webhook":
            raise Invalid.field("endpoint", "stands in place of kind and config. Send one or the other.")
        given |= {"kind": "webhook", "config": {"url": given.pop("endpoint")}}
    for key, empty in (("display_name", str), ("description", str), ("tags", list), ("input_schema", dict)):
        if key in given and given[key] is None:
            given[key] = empty()
    for key in ("name", "display_name", "namespace"):
        if isinstance(given.get(key), str):
            given[key] = given[key].strip()
    return given


def read_tool(given: JSONObject, scope: Scope) -> tuple[Definition, JSONObject]:
    """The versioned part and the policy of a whole tool, or Invalid."""
    check_size(given, "definition", MAX_DEFINITION_BYTES)
    given = standard_spelling(given)
    check_fields(given, TOOL_SCHEMA)
    check_name(given["name"])
    kind = kind_named(given["kind"])
    given = kind.complete(given)
    check_fields(given["config"], kind.config_schema, "config")
    if not given.get("auth"):
        given["auth"] = None
    elif kind.auth_schema is None:
        raise Invalid.field("auth", f"is not used by a tool of kind {kind.name}.")
    else:
        check_fields(given["auth"], kind.auth_schema, "auth")
    given["input_schema"] = given.get("input_schema") or {"properties": {}}
    if "type" not in given["input_schema"]:
        given["input_schema"] = {"type": "object", **given["input_schema"]}
    given["output_schema"] = given.get("output_schema") or None

    definition = Definition(**{key: given[key] for key in VERSIONED if key in given})
    check_input_schema(definition.input_schema)
    if definition.output_schema:
        check_schema(definition.output_schema, "output_schema")
    kind.check(definition, scope)
    return definition, read_policy(given)


def read_policy(given: JSONObject) -> JSONObject:
    policy = {key: given[key] for key in POLICY_FIELDS if key in given}
    check_fields(policy, object_schema(POLICY_FIELDS))
    if condition := (policy.get("access") or {}).get("condition"):
        check_condition(condition)
    if policy.get("rate_limit"):
        limit = policy["rate_limit"]
        policy["rate_limit"] = {
            "calls": int(limit["calls"]),
            "seconds": int(limit["seconds"]),
            "per": limit.get("per", "caller"),
        }
    return policy


def tool_fields(tool: Tool, version: ToolVersion | None = None) -> JSONObject:
    """What `save_tool` takes to make this tool again."""
    definition = asdict((version or tool.latest).definition)
    if definition["timeout_seconds"] % 1 == 0:
        definition["timeout_seconds"] = int(definition["timeout_seconds"])
    return definition | {key: getattr(tool, key) for key in POLICY_FIELDS}


def present_tool(tool: Tool, version: ToolVersion | None = None) -> JSONObject:
    return tool_fields(tool, version) | {
        "version": (version or tool.latest).number,
        "revision": tool.revision,
        "source": tool.source,
        "author": tool.author.email if tool.author else None,
        "created_at": timestamp(tool.created_at),
        "updated_at": timestamp(tool.updated_at),
    }
