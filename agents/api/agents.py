"""Managing agents and their keys, and deciding on their calls, with a member's token."""

from django.http import HttpResponse
from ninja import Query, Router

from agents import keys, saving
from agents.approvals import DECISION_SCHEMA, decide_approval
from agents.models import Agent, AgentKey
from agents.permissions import find_agent, require_manage
from agents.presenting import present_agent, presentable
from hive.common.api import (
    Paging,
    documented,
    json_body,
    json_response,
    list_schema,
    no_content,
    paged,
    seen_revision,
)
from hive.common.jsontext import JSONObject, timestamp
from hive.common.validation import object_schema
from hive.workspaces.api_auth import ApiRequest
from tools.execution.presenting import EXECUTION_SCHEMA, present_to_operator

router = Router(tags=["Agents"])
AGENT = object_schema(saving.AGENT_SCHEMA["properties"] | saving.REPLY_FIELDS)
KEY = {
    "type": "object",
    "properties": {"id": {"type": "string"}, "key": {"type": "string", "description": "Shown once."}},
}


def _agent_response(request: ApiRequest, agent: Agent, status: int = 200) -> HttpResponse:
    return json_response(
        present_agent(presentable(Agent.objects.all()).get(pk=agent.pk), request.auth), status
    )


@router.get("/agents", **documented(returns=list_schema(AGENT)))
def list_agents(request: ApiRequest, paging: Query[Paging]) -> HttpResponse:
    agents = presentable(Agent.objects.filter(workspace_id=request.auth.workspace_id))
    return paged(agents, paging, lambda agent: present_agent(agent, request.auth), "id")


@router.post("/agents", **documented(saving.AGENT_SCHEMA | {"required": ["name"]}, AGENT, 201))
def create_agent(request: ApiRequest) -> HttpResponse:
    return _agent_response(request, saving.save_agent(json_body(request), by=request.auth), 201)


@router.get("/agents/{agent_id}", **documented(returns=AGENT))
def get_agent(request: ApiRequest, agent_id: str) -> HttpResponse:
    return _agent_response(request, find_agent(agent_id, request.auth))


@router.patch("/agents/{agent_id}", **documented(AGENT, AGENT))
def change_agent(request: ApiRequest, agent_id: str) -> HttpResponse:
    """Merges `tools` by `tool_id`. `"enabled": false` removes one."""
    agent, body = find_agent(agent_id, request.auth), json_body(request)
    return _agent_response(
        request, saving.save_agent(body, by=request.auth, agent=agent, revision=seen_revision(body))
    )


@router.delete("/agents/{agent_id}", **documented(status=204))
def delete_agent(request: ApiRequest, agent_id: str) -> HttpResponse:
    saving.delete_agent(find_agent(agent_id, request.auth), by=request.auth)
    return no_content()


def _present_key(key: AgentKey) -> JSONObject:
    return {
        "id": key.id,
        "name": key.name,
        "role": key.role,
        "context": key.context,
        "maker": key.maker.email,
        "created_at": timestamp(key.created_at),
    }


@router.get("/agents/{agent_id}/keys", **documented(returns=list_schema(KEY)))
def list_keys(request: ApiRequest, agent_id: str, paging: Query[Paging]) -> HttpResponse:
    agent = find_agent(agent_id, request.auth)
    require_manage(request.auth, agent)
    return paged(agent.keys.select_related("maker"), paging, _present_key, "id")


@router.post("/agents/{agent_id}/keys", **documented(keys.KEY_SCHEMA, KEY, 201))
def create_key(request: ApiRequest, agent_id: str) -> HttpResponse:
    key, token = keys.create_key(find_agent(agent_id, request.auth), json_body(request), by=request.auth)
    return json_response(_present_key(key) | {"key": token}, 201)


@router.delete("/agents/{agent_id}/keys/{key_id}", **documented(status=204))
def revoke_key(request: ApiRequest, agent_id: str, key_id: str) -> HttpResponse:
    keys.revoke_key(find_agent(agent_id, request.auth), key_id, by=request.auth)
    return no_content()


@router.post(
    "/executions/{execution_id}/approve", tags=["Executions"], **documented(DECISION_SCHEMA, EXECUTION_SCHEMA)
)
def approve(request: ApiRequest, execution_id: str) -> HttpResponse:
    return _decide(request, execution_id, approve=True)


@router.post(
    "/executions/{execution_id}/deny", tags=["Executions"], **documented(DECISION_SCHEMA, EXECUTION_SCHEMA)
)
def deny(request: ApiRequest, execution_id: str) -> HttpResponse:
    """The agent receives the reason."""
    return _decide(request, execution_id, approve=False)


def _decide(request: ApiRequest, execution_id: str, *, approve: bool) -> HttpResponse:
    reason = json_body(request, DECISION_SCHEMA).get("reason", "")
    return json_response(
        present_to_operator(decide_approval(execution_id, approve=approve, reason=reason, by=request.auth))
    )
