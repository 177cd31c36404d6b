"""What one key, or one member in the chat, may call through an agent right now."""

import json
from collections.abc import Callable, Hashable
from typing import NamedTuple, TypeVar

from agents.models import Agent, AgentKey
from agents.permissions import is_in_force, may_manage
from agents.tool_search import HINTS, stand_ins
from hive.common.connections import release_connection
from hive.common.errors import Unauthorized
from hive.common.ids import digest
from hive.workspaces.models import ROLE_RANK, Membership, Role
from hive.workspaces.snapshots import Snapshot, current_snapshot
from tools.caller import Caller
from tools.conditions import role_allows
from tools.execution.targets import Target, target_of
from tools.kinds.base import Definition
from tools.models import Source, Tool, ToolVersion
from tools.permissions import may_see

Value = TypeVar("Value")


class Offer(NamedTuple):
    tool: Tool
    version_id: int


class Access:
    """It lasts as long as its snapshot, so any change to the workspace makes a new one."""

    def __init__(
        self, snapshot: Snapshot, agent: Agent, member: Membership, key: AgentKey | None = None
    ) -> None:
        self.snapshot, self.agent = snapshot, agent
        assignments = [
            item
            for item in agent.assignments.live().select_related("tool").order_by("tool__name")
            if is_in_force(item, agent, snapshot.member) and may_see(member, item.tool)
        ]
        self.offers = {
            item.tool.name: Offer(item.tool, item.pinned_id or item.tool.current_id or 0)
            for item in assignments
        }
        role = min(member.role, key.role if key else member.role, key=ROLE_RANK.__getitem__)
        self.caller = Caller(
            workspace_id=agent.workspace_id,
            user_id=member.user_id,
            email=member.user.email,
            # Someone who could no longer make this key can run nothing with it.
            role=role if may_manage(member, agent) else Role.VIEWER.value,
            verified=member.verified,
            source=Source.API.value,
            agent_id=agent.id,
            agent_name=agent.name,
            key_id=key.id if key else "",
            tenant=digest(json.dumps(key.context, sort_keys=True))[:32] if key and key.context else "",
            agent_params=agent.params,
            file_ids=list(agent.files.values_list("pk", flat=True)),
            require_approval=agent.require_approval,
            log_executions=agent.log_executions,
            max_calls_per_message=agent.max_calls_per_message,
            conversation_caps={
                str(item.tool_id): item.max_calls_per_conversation
                for item in assignments
                if item.max_calls_per_conversation
            },
            context=key.context if key else {},
        )

    def target(self, name: str) -> Target | None:
        offer = self.offers.get(name)
        return target_of(self.snapshot, offer.version_id) if offer else None

    def definitions(self) -> list[Definition]:
        """What a model is shown: the catalogue, or the two tools that search and call it."""
        return self.remember("definitions", self._load_definitions)

    def catalogue(self) -> list[tuple[Tool, Definition]]:
        """The agent's tools, by name: not those that this role can never call."""
        return self.remember("catalogue", self._load_catalogue)

    def remember(self, what: Hashable, make: Callable[[], Value]) -> Value:
        return self.snapshot.get((self, what), make)

    def _load_definitions(self) -> list[Definition]:
        if self.agent.tool_search and self.catalogue():
            return stand_ins([tool for tool, _ in self.catalogue()])
        return [definition for _, definition in self.catalogue()]

    def _load_catalogue(self) -> list[tuple[Tool, Definition]]:
        offers = [
            offer
            for offer in self.offers.values()
            if offer.tool.enabled and role_allows(offer.tool.access, self.caller.role)
        ]
        versions = ToolVersion.objects.in_bulk([offer.version_id for offer in offers])
        return [(tool, versions[pk].definition) for tool, pk in offers]

    def stands_in(self, name: str) -> bool:
        """Whether the name means search_tools or call_tool. Through call_tool it means the agent's own tool."""
        return self.agent.tool_search and name in HINTS


_workspace_of_key: dict[str, int] = {}  # A key never moves. Whether it still counts is asked on every call.


def access_of_key(token: str) -> Access:
    hashed = digest(token)
    if token and hashed not in _workspace_of_key:
        _workspace_of_key.update(
            AgentKey.objects.filter(digest=hashed).values_list("digest", "agent__workspace_id")
        )
        release_connection()
    workspace_id = _workspace_of_key.get(hashed)
    access = _access_by_key(current_snapshot(workspace_id), "digest", hashed) if workspace_id else None
    if access is None:
        raise Unauthorized(
            "Send an agent's key as 'Authorization: Bearer KEY'. This one is missing, wrong or revoked. "
            "Make one on the agent's Connect tab."
        )
    return access


def access_of_member(workspace_id: int, agent_id: str, user_id: int) -> Access | None:
    """For the chat, where a signed-in member stands in place of a key."""
    snapshot = current_snapshot(workspace_id)

    def load() -> Access | None:
        agent, member = (
            Agent.objects.filter(workspace_id=workspace_id, pk=agent_id).first(),
            snapshot.member(user_id),
        )
        return Access(snapshot, agent, member) if agent and member else None

    return snapshot.get(("member access", agent_id, user_id), load)


def access_of_key_id(workspace_id: int, key_id: str) -> Access | None:
    return _access_by_key(current_snapshot(workspace_id), "id", key_id)


def access_now(caller: Caller) -> Access | None:
    """What an earlier caller may do now. None if its key, agent or member has gone."""
    if caller.key_id:
        return access_of_key_id(caller.workspace_id, caller.key_id)
    return access_of_member(caller.workspace_id, caller.agent_id, caller.user_id)


def _access_by_key(snapshot: Snapshot, column: str, value: str) -> Access | None:
    def load() -> Access | None:
        key = AgentKey.objects.select_related("agent").filter(**{column: value}).first()
        member = snapshot.member(key.maker_id) if key else None
        return Access(snapshot, key.agent, member, key) if key and member else None

    return snapshot.get(("key access", value), load)
