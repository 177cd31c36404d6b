"""What history calls each tool. It outlives deletion, and a name can be used again."""

from typing import NamedTuple

from hive.workspaces.models import Membership
from tools.models import Tool

UNKNOWN, DRAFTS = "(unknown)", "(drafts)"


class Entry(NamedTuple):
    id: int
    name: str
    label: str  # No two tools share one, unless both are deleted.
    key: str  # For the log's `tool` filter.
    live: bool = False
    deleted: bool = False


class Directory:
    def __init__(self, member: Membership) -> None:
        self.hidden = list(Tool.objects.hidden_from(member).values_list("pk", flat=True))
        self.drafts = -member.user_id
        tools = Tool.objects.filter(workspace_id=member.workspace_id).exclude(pk__in=self.hidden)
        rows = list(tools.order_by("pk").values_list("pk", "name", "deleted_at"))
        self.live = {name: pk for pk, name, deleted_at in rows if not deleted_at}
        self._names = {pk: name for pk, name, _ in rows} | {0: UNKNOWN, self.drafts: DRAFTS}
        self._named = {name: pk for pk, name in self._names.items()} | self.live

    def __contains__(self, tool_id: int) -> bool:
        return tool_id in self._names

    def __getitem__(self, tool_id: int) -> Entry:
        name = self._names[tool_id]
        if self.live.get(name) == tool_id:
            return Entry(tool_id, name, name, name, live=True)
        label = name if self._named.get(name, tool_id) == tool_id else f"{name} (deleted)"
        return Entry(tool_id, name, label, str(tool_id), deleted=tool_id > 0)

    def find(self, key: str) -> Entry | None:
        """A name means the tool that has it now, or else the last one that had it."""
        tool_id = int(key) if key.removeprefix("-").isdecimal() else self._named.get(key)
        return self[tool_id] if tool_id is not None and tool_id in self else None
