"""What the tools' partials need, so that any page can include them with one variable."""

from contextlib import suppress
from typing import Any

from django import template
from django.utils.safestring import SafeString

from hive.common import jsontext
from hive.common.jsontext import JSON
from hive.templatetags.ui import code_block, json_block
from hive.workspaces.models import Membership
from tools import differences, permissions
from tools.breaking import breaking_changes
from tools.grants import may_grant, unmet_needs
from tools.kinds.base import Hints
from tools.kinds.registry import kind_named
from tools.models import Execution, Tool, ToolVersion

register = template.Library()

SHOWN_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/avif", "image/svg+xml")
# The error's own message is written for a model. These are for the person who can change the tool.
NEXT_STEPS = {
    "invalid_arguments": "Correct the arguments, or change the tool's parameters if they should be accepted.",
    "upstream_error": "Compare the request and the reply with the service's documentation.",
    "tool_error": "Look at the details below, then correct the arguments or the tool.",
    "timeout": "Check that the service answers, or raise the timeout in the tool's Endpoint step.",
    "invalid_output": "Change the output schema in the tool's Test step, or correct what the tool returns.",
    "too_large": "Ask for less, or make the tool return only what the model needs.",
    "blocked_host": "Check the address. Private ones are refused until the operator allows them.",
    "not_allowed": "Check that the tool is switched on, and look at its rules.",
    "unknown_tool": "Check the name, and that the tool is ticked for the agent.",
    "rate_limited": "Wait, or raise the rate limit in the tool's rules.",
    "call_limit": "Raise the limit in the agent's permissions, or make fewer calls.",
    "overloaded": "Try again in a moment. If it keeps happening, add a worker.",
    "denied": "Ask the person who decided, then call again.",
    "approval_expired": "Call again, and have someone decide under Approvals.",
    "interrupted": "Check the workers under Settings → Health.",
}

register.filter("may_edit", permissions.may_edit)
register.filter("may_use", permissions.may_use)
register.filter("may_grant", may_grant)
register.simple_tag(differences.differences, name="changes_between")
register.simple_tag(breaking_changes)
register.simple_tag(unmet_needs)


@register.filter
def kind_label(version: ToolVersion) -> str:
    return kind_named(version.kind).label


@register.filter
def summary(version: ToolVersion) -> str:
    return kind_named(version.kind).describe(version.definition)


@register.filter
def as_outline(value: JSON) -> str:
    return "\n".join(differences.outline(value))


@register.filter
def hints(version: ToolVersion) -> Hints:
    return kind_named(version.kind).hints(version.definition)


@register.filter
def next_step(execution: Execution) -> str:
    return NEXT_STEPS.get(execution.error_code, "")


@register.filter
def image_url(result: JSON) -> str:
    """For a binary result that a browser can show. In an `img`, even an SVG runs no script."""
    if isinstance(result, dict) and result.get("content_type") in SHOWN_IMAGES and result.get("base64"):
        return f"data:{result['content_type']};base64,{result['base64']}"
    return ""


@register.simple_tag
def result_block(result: JSON, label: str) -> SafeString:
    return code_block(result, f"{label}, as text") if isinstance(result, str) else json_block(result, label)


@register.simple_tag
def body_block(text: str, label: str) -> SafeString:
    with suppress(ValueError):
        return json_block(jsontext.loads(text), label)
    return code_block(text, label)


@register.filter
def header_lines(headers: dict[str, str]) -> str:
    return "\n".join(f"{name}: {value}" for name, value in headers.items())


@register.simple_tag
def secret_needs(execution: Execution, member: Membership) -> dict[str, Any]:
    """What the version that ran still lacks. A child's missing secret is shown on the child."""
    version = ToolVersion.objects.filter(pk=execution.version_id).first()
    tool = Tool.objects.visible_to(member).filter(pk=execution.tool_id).first()
    return {"version": version, "tool": tool, "needs": unmet_needs(version) if version else []}
