"""What other apps' pages show about agents and approvals."""

import unicodedata
from json import dumps

from django import template
from django.utils.safestring import SafeString

from agents import approvals, holders, permissions
from agents.chat.markdown import render_markdown
from agents.models import Agent
from hive.common import jsontext
from hive.templatetags.ui import code_block, json_block
from hive.workspaces.models import Membership
from tools.execution.presenting import redact_pending
from tools.models import Execution, Tool

register = template.Library()
register.filter("markdown", render_markdown)


class Names(list[str]):
    """A list that a template can loop over, or print as it is."""

    def __str__(self) -> str:
        return ", ".join(self)


@register.simple_tag
def tool_users(tool: Tool) -> Names:
    return Names(holders.assignments_of(tool).values_list("agent__name", flat=True))


@register.simple_tag
def tool_losers(tool: Tool, visibility: str) -> Names:
    return Names(holders.agents_losing(tool, visibility))


@register.simple_tag
def approval_count(member: Membership) -> int:
    return approvals.waiting_for(member).count()


@register.filter
def may_manage(member: Membership, agent: Agent) -> bool:
    return permissions.may_manage(member, agent)


@register.filter
def may_decide(member: Membership, execution: Execution) -> bool:
    return approvals.may_decide(member, execution)


@register.simple_tag
def exact_arguments(execution: Execution) -> SafeString:
    """For whoever approves: characters that hide or reorder text are shown as their escapes."""
    arguments = redact_pending(execution).arguments
    text = jsontext.pretty(arguments)
    hidden = {ord(char): dumps(char)[1:-1] for char in set(text) if unicodedata.category(char) == "Cf"}
    return code_block(text.translate(hidden), "Arguments") if hidden else json_block(arguments, "Arguments")
