"""Comparing versions and moving pins: from one agent's editor, and for several agents on a tool's page."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from agents.holders import assignments_of
from agents.models import Agent, Assignment
from agents.permissions import find_agent, is_in_force, may_manage
from agents.saving import save_agent, upgrade_agents
from agents.views.picker import Picker, read_changes
from hive.common.errors import NotFound
from hive.workspaces.changes import changing
from hive.workspaces.pages import MemberRequest, member_view
from hive.workspaces.snapshots import current_snapshot
from tools.breaking import breaking_changes
from tools.models import Tool, ToolVersion, Visibility
from tools.permissions import find_tool, may_use
from tools.views.lookups import version_numbered


def _assignment(agent: Agent, tool: Tool) -> Assignment:
    item = agent.assignments.filter(tool=tool).select_related("pinned", "tool__current").first()
    if item is None:
        raise NotFound(f"{agent.name} does not have {tool.name}.")
    return item


@member_view
def agent_pin(request: MemberRequest, agent_id: str, name: str) -> HttpResponse:
    """A dialog with what would change between the agent's version and another. A POST pins that one."""
    by = request.member
    agent, tool = find_agent(agent_id, by), find_tool(name, by)
    if request.method == "POST":
        return _move_pin(request, agent, tool)
    item = _assignment(agent, tool)
    default = None if item.version != tool.latest else str(max(item.version.number - 1, 1))
    context = {
        "agent": agent,
        "tool": tool,
        "item": item,
        "other": version_numbered(tool, request.GET.get("version") or default),
        "numbers": range(tool.latest.number, 0, -1),
        "may_move": may_manage(by, agent) and may_use(by, tool),
    }
    return render(request, "agents/pin.html", context)


def _move_pin(request: MemberRequest, agent: Agent, tool: Tool) -> HttpResponse:
    """It redraws one row, and keeps whatever else is unsaved in the editor."""
    number = version_numbered(tool, request.POST.get("version")).number
    _assignment(agent, tool)
    upgrade_agents(tool, [agent], by=request.member, version=number)
    messages.success(request, f"{agent.name} now uses version {number} of {tool.name}.")
    if not request.htmx:
        return redirect("agent_detail", agent.pk)
    picker = Picker(agent, request.member)
    [row] = picker.rows(Tool.objects.filter(pk=tool.pk))
    if change := read_changes(request.POST).get(tool.name):
        row.choice = change.now and change.now._replace(version=str(number))
    context = {
        "agent": agent,
        "row": row,
        "editable": True,
        "counts": picker.counts(),
        "show": request.POST.get("show"),
    }
    return render(request, "agents/pin_moved.html", context)


@member_view
def tool_agents(request: MemberRequest, name: str) -> HttpResponse:
    by = request.member
    tool = find_tool(name, by)
    chosen = version_numbered(
        tool, (request.POST if request.method == "POST" else request.GET).get("version")
    )
    if request.method == "POST":
        return _move_pins(request, tool, chosen)
    items, member, usable = (
        list(assignments_of(tool)),
        current_snapshot(by.workspace_id).member,
        may_use(by, tool),
    )
    in_use = {item.pinned_id or tool.latest.pk for item in items} - {chosen.pk}
    others = list(tool.versions.filter(pk__in=in_use).order_by("-number"))
    breaking = {version.pk for version in others if breaking_changes(version.definition, chosen.definition)}
    rows = [
        {
            "agent": item.agent,
            "pinned": item.pinned,
            "movable": usable
            and may_manage(by, item.agent)
            and (item.pinned_id or tool.current_id) != chosen.pk,
            "earlier": (item.pinned or tool.latest).number - 1
            if usable and may_manage(by, item.agent)
            else 0,
            "breaks": (item.pinned_id or tool.current_id) in breaking,
            "in_force": is_in_force(item, item.agent, member),
        }
        for item in items
    ]
    candidates = Agent.objects.filter(workspace_id=by.workspace_id).exclude(assignments__tool=tool)
    if not by.is_admin or tool.visibility == Visibility.PRIVATE:
        candidates = candidates.filter(owner_id=by.user_id)
    context = {
        "tool": tool,
        "chosen": chosen,
        "numbers": range(tool.latest.number, 0, -1),
        "rows": rows,
        "movable": sum(bool(row["movable"]) for row in rows),
        "others": others,
        "rolls_back": "agent" in request.GET or all(version.number > chosen.number for version in others),
        "usable": usable,
        "candidates": candidates.order_by("name").values_list("pk", "name") if usable else [],
        "saved": "saved" in request.GET,
    }
    return render(request, "agents/tool_agents.html", context)


def _move_pins(request: MemberRequest, tool: Tool, version: ToolVersion) -> HttpResponse:
    by, ticked = request.member, request.POST.getlist("agent")
    # Inside the lock, so that an agent which has just lost the tool does not get it back.
    with changing(by.workspace_id):
        agents = list(Agent.objects.filter(assignments__tool=tool, pk__in=ticked))
        upgrade_agents(tool, agents, by=by, version=version.number)
    if agents:
        messages.success(
            request, f"Moved {len(agents)} agent{pluralize(agents)} to version {version.number}."
        )
    else:
        messages.warning(request, "Nothing changed. Tick the agents to move.")
    return redirect("tool_agents", tool.name)


@member_view
@require_POST
def tool_give(request: MemberRequest, name: str) -> HttpResponse:
    tool, agent = find_tool(name, request.member), find_agent(request.POST.get("agent", ""), request.member)
    save_agent({"tools": [{"tool_id": tool.name}]}, by=request.member, agent=agent)
    messages.success(request, f"{agent.name} can now call {tool.name}.")
    return redirect("tool_agents", tool.name)
