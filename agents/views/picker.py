"""The checkbox list of an agent's tools.

It shows a slice of what may be thousands. Each row says what it was drawn with, so a save sends only the
rows that the person changed: other pins stay put, and so do other people's changes.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import QueryDict
from django.utils.http import urlencode

from agents.models import Agent, Assignment
from agents.permissions import is_in_force, may_manage
from hive.common.jsontext import JSONObject
from hive.workspaces.models import Membership
from hive.workspaces.snapshots import current_snapshot
from tools.breaking import breaking_changes
from tools.models import Tool, Visibility
from tools.permissions import may_use
from tools.searching import search_tools

FOLLOW = "follow"
SLICE = 60
FURTHER_SLICE = 120  # After “Show all”, each reply asks for the next.
VERSIONS_OFFERED = 10  # Older ones are pinned from the comparison.


class Choice(NamedTuple):
    """A ticked tool's settings, as the form spells them."""

    version: str
    cap: str = ""

    @classmethod
    def of(cls, item: Assignment) -> "Choice":
        return cls(
            str(item.pinned.number) if item.pinned else FOLLOW, str(item.max_calls_per_conversation or "")
        )


class Change(NamedTuple):
    was: Choice | None
    now: Choice | None


def read_changes(form: QueryDict) -> dict[str, Change]:
    ticked, changes = set(form.getlist("tool")), {}
    for name in sorted(ticked | {key.removeprefix("was.") for key in form if key.startswith("was.")}):
        drawn = form.get(f"was.{name}")
        was = Choice(*drawn.split(":", 1)) if drawn else None
        version = form.get(f"version.{name}") or (was.version if was else "latest")
        now = Choice(version, form.get(f"cap.{name}", "").strip()) if name in ticked else None
        if was != now:
            changes[name] = Change(was, now)
    return changes


def as_entry(name: str, choice: Choice | None) -> JSONObject:
    """For `save_agent`, which refuses what is not a number."""
    if choice is None:
        return {"tool_id": name, "enabled": False}
    version = {"follow": True} if choice.version == FOLLOW else {"version": _number(choice.version)}
    return {
        "tool_id": name,
        **version,
        "max_calls_per_conversation": _number(choice.cap) if choice.cap else None,
    }


def _number(text: str) -> int | str:
    return int(text) if text.isdecimal() and len(text) < 20 else text


def clashes(agent: Agent, changes: Mapping[str, Change], by: Membership) -> dict[str, Choice | None]:
    """The changed rows that someone else has changed too, and differently, with what they chose."""
    items = agent.assignments.filter(tool__in=Tool.objects.visible_to(by).filter(name__in=changes))
    held = {item.tool.name: Choice.of(item) for item in items.select_related("tool", "pinned")}
    return {name: held.get(name) for name, change in changes.items() if held.get(name) not in change}


@dataclass
class Row:
    tool: Tool
    held: Assignment | None
    choice: Choice | None
    may_attach: bool
    in_force: bool
    error: str = ""

    @property
    def was(self) -> Choice | None:
        return Choice.of(self.held) if self.held else None

    @property
    def outdated(self) -> bool:
        return bool(self.held and self.held.pinned_id not in (None, self.tool.current_id))

    @property
    def breaks_callers(self) -> bool:
        return bool(self.held and breaking_changes(self.held.version.definition, self.tool.latest.definition))

    @property
    def versions(self) -> list[tuple[str, str]]:
        newest = self.tool.latest.number
        numbers = set(range(newest, max(newest - VERSIONS_OFFERED, 0), -1))
        numbers.update(
            int(each.version) for each in (self.was, self.choice) if each and _is_short_number(each.version)
        )
        return [*((str(n), f"Pin v{n}") for n in sorted(numbers, reverse=True)), (FOLLOW, "Follow newest")]


def _is_short_number(text: str) -> bool:
    return isinstance(_number(text), int)


class Picker:
    def __init__(self, agent: Agent, by: Membership) -> None:
        """`agent` may be one that is not saved yet."""
        self.agent, self.by = agent, by
        self.editable = may_manage(by, agent)
        self.assignments = Assignment.objects.live().filter(agent_id=agent.pk)
        self.outdated = self.assignments.outdated()

    def context(
        self, query: Mapping[str, Any], changes: Mapping[str, Change], errors: Mapping[str, str]
    ) -> dict[str, Any]:
        """`query` has the list's filters, `q` and `show`, and for a further slice the id that it comes `after`."""
        show = query.get("show") or ("all" if self.editable else "enabled")
        tools = search_tools(self.by, q=query.get("q", ""))
        if show != "all":
            tools = tools.filter(
                pk__in=(self.outdated if show == "outdated" else self.assignments).values("tool")
            )
        found = tools.exclude(name__in=changes)
        # Ticked tools come first, and the few built-ins are always on the first slice.
        ordered = found.alias(ticked=Exists(self.assignments.filter(tool=OuterRef("pk"))))
        ordered = ordered.alias(custom=~Q(source="builtin")).order_by("custom", "-ticked", "name")
        ids = list(ordered.values_list("pk", flat=True))
        if after := query.get("after"):
            # If that tool has gone, this starts again from the top, and the page drops the rows that it has.
            ids = ids[next((place for place, pk in enumerate(ids, 1) if str(pk) == after), 0) :]
        shown = ids[: FURTHER_SLICE if after else SLICE]
        further = {"agent": self.agent.pk or "", "q": query.get("q", ""), "show": show}
        rows = self.rows(Tool.objects.visible_to(self.by).filter(Q(pk__in=shown) | Q(name__in=changes)))
        for row in rows:
            row.error = errors.get(row.tool.name, "")
            if change := changes.get(row.tool.name):
                row.choice = change.now
        rows.sort(key=lambda row: (row.tool.name not in changes, row.held is None, row.tool.name))
        return {
            "editable": self.editable,
            "show": show,
            "rows": rows,
            "groups": [
                ("Custom", [row for row in rows if not row.tool.is_builtin]),
                ("Built-in", [row for row in rows if row.tool.is_builtin]),
            ],
            "more": len(ids) - len(shown),
            "further": urlencode(further | {"after": shown[-1]}) if shown else "",
            "filtered": bool(query.get("q")) or show == "outdated",
        }

    def counts(self) -> dict[str, int]:
        visible = Q(tool__in=Tool.objects.visible_to(self.by))
        return {
            "enabled": self.assignments.filter(visible).count(),
            "hidden": self.assignments.filter(tool__in=Tool.objects.hidden_from(self.by)).count(),
            "outdated": self.outdated.filter(visible).count(),
        }

    def rows(self, tools: QuerySet[Tool]) -> list[Row]:
        member = current_snapshot(self.by.workspace_id).member
        items = self.assignments.filter(tool__in=tools).select_related("pinned")
        held = {item.tool_id: item for item in items}
        rows = []
        for tool in tools.select_related("current"):
            if item := held.get(tool.pk):
                item.tool = tool
            fits = tool.visibility != Visibility.PRIVATE or self.agent.owner_id == self.by.user_id
            may_attach = self.editable and fits and may_use(self.by, tool)
            in_force = item is None or is_in_force(item, self.agent, member)
            rows.append(Row(tool, item, Choice.of(item) if item else None, may_attach, in_force))
        return rows
