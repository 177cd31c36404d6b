"""Working examples for a newcomer. They make no call, so the log and the figures stay true."""

from agents.models import Agent
from agents.saving import save_agent
from hive.workspaces.changes import changing, require_role
from hive.workspaces.models import Membership, Role
from tools.models import Tool
from tools.starters import STARTERS

AGENT_NAME = "Data Analyst"
BUILTINS = ["calculator", "code_executor"]
SYSTEM_PROMPT = (
    "You are a data analyst. Answer with figures from your tools, and work out sums with the calculator "
    "or with code. The tools return made-up sample data: say so when you quote them."
)


def install_examples(*, by: Membership) -> list[Tool]:
    """The example tools. What is there already is left as it is, so this can be repeated."""
    require_role(by, Role.MEMBER, "install the examples")
    with changing(by.workspace_id):
        examples = [starter.install(by) for starter in STARTERS if starter.is_sample]
        if not Agent.objects.filter(workspace_id=by.workspace_id, name=AGENT_NAME).exists():
            names = [*(tool.name for tool in examples), *BUILTINS]
            entries = [{"tool_id": name} for name in names]
            save_agent({"name": AGENT_NAME, "system_prompt": SYSTEM_PROMPT, "tools": entries}, by=by)
    return examples
