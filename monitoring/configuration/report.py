"""What applying changed, found by comparing the workspace's export before and after."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from agents.models import Assignment
from hive.common.jsontext import JSONObject, same
from hive.workspaces.models import Membership
from monitoring.configuration.exporting import Export
from tools.differences import Change, differences
from tools.models import ToolVersion

MARKS = {"added": "+", "removed": "-", "same": " ", "gap": " "}


@dataclass(frozen=True)
class ItemChange:
    type: str
    name: str
    action: str  # `create` or `update`.
    fields: list[Change]  # Empty for a new item.
    versions: list[int]  # The numbers of a tool's new versions.

    @property
    def diff(self) -> list[str]:
        return [
            text
            for label, lines in self.fields
            for text in (f"{label}:", *(f"{MARKS[line.mark]} {line.text}" for line in lines))
        ]


@dataclass(frozen=True)
class Report:
    changes: list[ItemChange]
    notes: list[str]  # What did not come across as written, and what is left to do.
    dry_run: bool

    @property
    def summary(self) -> str:
        if not self.changes:
            return "Nothing to change."
        count = Counter(change.action for change in self.changes)
        if self.dry_run:
            return (
                f"{count['create']:,} to create and {count['update']:,} to update. Nothing has been changed."
            )
        return f"Created {count['create']:,} and updated {count['update']:,}."

    def as_json(self) -> JSONObject:
        changes = [
            {"type": c.type, "name": c.name, "action": c.action, "versions": c.versions, "diff": c.diff}
            for c in self.changes
        ]
        return {"dry_run": self.dry_run, "changes": changes, "notes": self.notes}


def changes_between(before: Export, after: Export, created: list[ToolVersion]) -> list[ItemChange]:
    numbers: dict[tuple[str, object], list[int]] = defaultdict(list)
    for version in created:
        numbers["tool", version.name].append(version.number)
    old, changes = _items(before), []
    for (kind, key), (name, item) in _items(after).items():
        versions = numbers[kind, key]
        if (kind, key) not in old:
            changes.append(ItemChange(kind, name, "create", [], versions))
        elif versions or not same(item, old[kind, key][1]):
            changes.append(ItemChange(kind, name, "update", differences(old[kind, key][1], item), versions))
    return changes


def _items(export: Export) -> dict[tuple[str, object], tuple[str, JSONObject]]:
    """Each item's name and fields, by its type and key. A pin reads as a version's number."""

    def pin(fingerprint: str) -> str:
        return f"version {export.numbers[fingerprint]}"

    def assignment(entry: JSONObject) -> str:
        cap = entry.get("max_calls_per_conversation")
        return (pin(entry["version"]) if "version" in entry else "follows") + (
            f", {cap} calls at most" if cap else ""
        )

    items: dict[tuple[str, object], tuple[str, JSONObject]] = {
        ("variable", name): (name, {"value": value}) for name, value in export.variables.items()
    }
    for name, provider in export.providers.items():
        items["model provider", name] = name, provider
    for name, tool in export.tools.items():
        pins = {callee: pin(fingerprint) for callee, fingerprint in tool.get("pins", {}).items()}
        items["tool", name] = name, tool | {"pins": pins, "older_versions": None}
    for key, agent in export.agents.items():
        tools = {entry["tool_id"]: assignment(entry) for entry in agent.get("tools", [])}
        items["agent", key] = agent["name"], agent | {"tools": tools}
    for number, rule in export.rules.items():
        items["alert rule", number] = rule.get("tool") or "every tool", rule
    return items


def waiting_agents(created: list[ToolVersion]) -> list[str]:
    changed = {version.tool_id for version in created if version.number > 1}
    behind = Assignment.objects.filter(tool__in=changed).outdated()
    rows = behind.order_by("agent", "tool").values_list("agent__name", "tool__name", "pinned__number")
    return [
        f"The agent {agent} is on version {number} of {tool}, which is not the newest."
        for agent, tool, number in rows
    ]


def secret_notes(
    document: JSONObject, created: list[ToolVersion], after: Export, by: Membership
) -> list[str]:
    named = set(document.get("secrets", []))
    named |= {after.providers[item["name"]].get("secret") for item in document.get("providers", [])} - {None}
    granted, ungranted = defaultdict(set), defaultdict(set)
    for version in created:
        for use, givers in after.givers[version.pk].items():
            named.add(use.name)
            if not after.is_granted(use, givers):
                ungranted[use.name].add(version.name)
            elif by.user_id in givers:
                granted[use].add(version.name)
    return [
        *(
            f"The secret {name} is not set. Set it under Settings → Secrets."
            for name in sorted(named - after.set_secrets.keys())
        ),
        *(
            f"The secret {name} is not granted to {_some(tools)}. Its owner or an admin can grant it on the tool's page."
            for name, tools in sorted(ungranted.items())
        ),
        *(
            f"On your authority, the secret {use.name} goes to {use.host or 'the code'} for {_some(tools)}."
            for use, tools in sorted(granted.items())
        ),
    ]


def _some(names: set[str]) -> str:
    first = sorted(names)[:5]
    return ", ".join(first) + (f" and {len(names) - len(first):,} more" if len(names) > len(first) else "")
