"""Making and revoking the keys that agents call with."""

from agents.models import Agent, AgentKey
from agents.permissions import require_manage
from hive.common.errors import Forbidden, NotFound
from hive.common.ids import digest, new_id, new_token
from hive.common.jsontext import JSONObject
from hive.common.validation import check_fields, check_size, object_schema, text_schema
from hive.workspaces.changes import audit, changing
from hive.workspaces.models import Membership, Role
from tools.limits import MAX_STATE_BYTES

KEY_SCHEMA = object_schema(
    {"name": text_schema(100), "role": {"enum": Role.values}, "context": {"type": "object"}}
)


def create_key(agent: Agent, given: JSONObject, *, by: Membership) -> tuple[AgentKey, str]:
    """Also returns the key itself, which is not kept."""
    require_manage(by, agent)
    check_size(given.get("context"), "context", MAX_STATE_BYTES)
    check_fields(given, KEY_SCHEMA)
    given = {"role": Role.MEMBER} | given
    if not by.at_least(given["role"]):
        raise Forbidden(f"A key's role cannot be above your own, which is {by.role}.")
    token = new_token("hive_key")
    with changing(by.workspace_id):
        key = AgentKey.objects.create(
            id=new_id("key"), agent=agent, maker=by.user, digest=digest(token), hint=token[-4:], **given
        )
        audit(by, "key.created", agent.name, f"{key.name or key.id}, with the role {key.role}")
    return key, token


def revoke_key(agent: Agent, key_id: str, *, by: Membership) -> None:
    require_manage(by, agent)
    with changing(by.workspace_id):
        key = agent.keys.filter(pk=key_id).first()
        if key is None:
            raise NotFound(f"{agent.name} has no key with the id {key_id[:100]}.")
        audit(by, "key.revoked", agent.name, key.name or key.id)
        key.delete()
