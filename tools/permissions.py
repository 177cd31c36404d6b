"""Who may do what with a tool. Everyone in a workspace sees the tools that are not private."""

from collections.abc import Iterable

from hive.common.errors import Forbidden, NotFound
from hive.workspaces.models import Membership
from tools.models import Tool, Visibility


def find_tool(name: str, by: Membership) -> Tool:
    tool = Tool.objects.visible_to(by).select_related("current", "author").filter(name=name).first()
    if tool is None:
        raise NotFound(f"There is no tool named {name[:100]}.")
    return tool


def may_see(member: Membership, tool: Tool) -> bool:
    return tool.visibility != Visibility.PRIVATE or tool.author_id == member.user_id


def may_edit(member: Membership, tool: Tool) -> bool:
    return (
        member.can_write
        and not tool.is_builtin
        and may_see(member, tool)
        and (member.is_admin or tool.author_id == member.user_id)
    )


def may_use(member: Membership | None, tool: Tool) -> bool:
    """To test it, attach it to an agent or call it from another tool."""
    if member is None or not member.can_write:
        return False
    return tool.visibility == Visibility.SHARED or may_edit(member, tool)


def may_waive_approval(member: Membership | None, demanding: Iterable[Tool]) -> bool:
    """Whether the member could approve a call of each of these tools, which all demand approval."""
    if member is None or not member.can_write:
        return False
    return member.is_admin or all(tool.author_id == member.user_id for tool in demanding)


def require_edit(by: Membership, tool: Tool) -> None:
    if tool.is_builtin:
        raise Forbidden(f"{tool.name} is built in, and cannot be changed.")
    if not may_edit(by, tool):
        raise Forbidden(f"Only the author of {tool.name}, an admin or an owner can change it.")


def require_use(by: Membership, tool: Tool) -> None:
    if not by.can_write:
        raise Forbidden("A viewer cannot run or attach tools.")
    if not may_use(by, tool):
        raise Forbidden(f"{tool.name} is not shared with members. Ask its author or an admin to share it.")


def private_to(tool: Tool) -> int | None:
    """For the audit trail."""
    return tool.author_id if tool.visibility == Visibility.PRIVATE else None
