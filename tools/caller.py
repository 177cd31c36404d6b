from dataclasses import MISSING, dataclass, field, fields

from hive.common.jsontext import JSONObject
from hive.workspaces.models import Membership


@dataclass(frozen=True)
class Caller:
    """Who makes a call, and under what policy. It is all that `tools` knows of an agent."""

    workspace_id: int
    user_id: int  # The signed-in member, or the maker of the key.
    email: str
    role: str
    verified: bool
    source: str = "test"
    agent_id: str = ""
    agent_name: str = ""
    key_id: str = ""
    # Stands for the key's fixed context. Keys that differ in it choose their ids apart, and share no state.
    tenant: str = ""
    agent_params: JSONObject = field(default_factory=dict)
    file_ids: list[int] | None = None  # The files attached to the agent. None for a member's own test.
    require_approval: bool = False
    log_executions: bool = True
    max_calls_per_message: int | None = None
    conversation_caps: dict[str, int] = field(default_factory=dict)  # By the tool's id, as text.
    context: JSONObject = field(default_factory=dict)
    conversation_id: str = ""
    message_id: str = ""
    traceparent: str = ""  # Well formed, or empty.

    @classmethod
    def testing(cls, member: Membership, context: JSONObject | None = None) -> "Caller":
        return cls(
            member.workspace_id,
            member.user_id,
            member.user.email,
            member.role,
            member.verified,
            context=context or {},
        )

    @property
    def agent(self) -> JSONObject:
        """The agent as templates, code and conditions see it."""
        return {"id": self.agent_id, "name": self.agent_name, "params": self.agent_params}

    def frozen(self) -> JSONObject:
        """For the execution's row, from which a worker makes the same Caller. Defaults are left out."""
        return {name: value for name, value in vars(self).items() if value != _DEFAULTS.get(name, MISSING)}


_DEFAULTS = {
    item.name: item.default if item.default_factory is MISSING else item.default_factory()
    for item in fields(Caller)
}
