"""What the model is told before the conversation."""

from agents.access import Access
from agents.formats import FORMATS
from hive.common.jsontext import JSONObject
from tools.execution.vault import vault_of


def system_prompt(access: Access) -> str:
    return access.remember("system prompt", lambda: vault_of(access.snapshot).redactor.text(_write(access)))


def _write(access: Access) -> str:
    parts = [access.agent.system_prompt.strip()]
    if access.agent.list_tools_in_prompt and (definitions := access.definitions()):
        lines = [
            f"- {each.name}: {' '.join((each.description or each.display_name).split())}".removesuffix(": ")
            for each in definitions
        ]
        parts.append("\n".join(["You can use these tools:", *lines]))
    return "\n\n".join(filter(None, parts))


def tool_definitions(access: Access, format_name: str) -> list[JSONObject]:
    return access.remember(
        ("chat tools", format_name), lambda: FORMATS[format_name].tools(access.definitions())
    )
