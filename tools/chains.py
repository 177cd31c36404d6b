"""Tools that call tools."""

from collections.abc import Callable, Collection, Iterable, Mapping

from hive.common.errors import Forbidden, Invalid
from hive.workspaces.models import Membership
from tools.kinds.base import Definition
from tools.kinds.registry import kind_named
from tools.limits import MAX_CHAIN_DEPTH
from tools.models import Tool, ToolVersion
from tools.permissions import may_see, may_use, may_waive_approval
from tools.staging import Stage

# Each gives the ids of the versions that something outside this app has pinned, in a workspace.
version_holders: list[Callable[[int], Iterable[int]]] = []


def levels_below(
    version_ids: Collection[int], staged: Mapping[int, list[ToolVersion]]
) -> list[set[ToolVersion]]:
    """What these versions call, then what those call, and so on. `staged` has the calls of unwritten ones."""
    stored = ToolVersion.objects.filter(callers__in=version_ids).distinct().select_related("tool")
    level = {*stored, *(callee for pk in version_ids for callee in staged.get(pk, ()))}
    return [level, *levels_below([version.pk for version in level], staged)] if level else []


def pin_callees(
    definition: Definition, tool: Tool | None, stage: Stage, keep: Iterable[ToolVersion] = ()
) -> list[ToolVersion]:
    """The version of each tool that the definition calls: the one in `keep`, or else the newest."""
    names = kind_named(definition.kind).callees(definition)
    if not names:
        return []
    if definition.name in names:
        raise Invalid.field("config.calls", f"{definition.name} cannot call itself: that is a loop.")
    by, found = stage.by, stage.named(names)
    if missing := [name for name in names if name not in found]:
        raise Invalid.field("config.calls", f"there is no tool named {missing[0]}.")
    kept = {version.tool_id: version for version in keep}
    pinned = [kept.get(other.pk) or other.latest for other in found.values()]
    below = levels_below([version.pk for version in pinned], stage.callees)
    reached = [
        *found.values(),
        *(stage.as_staged(version.tool) for level in below for version in level if version.tool),
    ]
    if tool in reached:
        raise Invalid.field(
            "config.calls", f"one of these calls {definition.name} in turn, which makes a loop."
        )
    if len(below) >= MAX_CHAIN_DEPTH:
        raise Invalid.field(
            "config.calls", f"the chain would be deeper than the limit of {MAX_CHAIN_DEPTH} calls."
        )
    for other in found.values():
        if not may_use(by, other):
            raise Forbidden(f"{other.name} is not shared with members, so your tool cannot call it.")
    if not may_waive_approval(by, [other for other in reached if other.requires_approval]):
        raise Forbidden(
            "A tool in this chain requires approval. Only someone who can approve it may chain it."
        )
    return pinned


def callers_of(tool: Tool, by: Membership) -> list[str]:
    """The tools with a version in use that calls this one."""
    if not ToolVersion.objects.filter(callees__tool=tool).exists():
        return []
    in_use = set(Tool.objects.live(tool.workspace_id).values_list("current", flat=True))
    in_use.update(*(holder(tool.workspace_id) for holder in version_holders))
    in_use.update(version.pk for level in levels_below(in_use, {}) for version in level)
    callers = Tool.objects.live(tool.workspace_id).filter(versions__in=in_use, versions__callees__tool=tool)
    return sorted({other.name if may_see(by, other) else "a private tool" for other in callers})
