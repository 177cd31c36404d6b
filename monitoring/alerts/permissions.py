from hive.common.errors import Forbidden
from hive.workspaces.models import Membership
from monitoring.models import AlertRule, Channel
from tools.models import Tool, Visibility


def may_change(member: Membership, thing: AlertRule | Channel) -> bool:
    return member.can_write and (member.is_admin or thing.owner_id == member.user_id)


def require_change(by: Membership, thing: AlertRule | Channel) -> None:
    if not may_change(by, thing):
        noun = "channel" if isinstance(thing, Channel) else "rule"
        raise Forbidden(f"Only whoever added this {noun}, or an admin, can do that.")


def is_private(tool: Tool | None) -> bool:
    return tool is not None and tool.visibility == Visibility.PRIVATE


def may_hear(channel: Channel, tool: Tool | None) -> bool:
    """A private tool is named only to an address that its author gave."""
    return tool is None or not is_private(tool) or channel.owner_id == tool.author_id
