"""The Overview, and the Usage tabs of a tool and an agent."""

from collections import Counter
from collections.abc import Sequence, Set
from datetime import datetime
from typing import Any

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render

from agents.models import Assignment
from agents.permissions import find_agent
from hive.workspaces.pages import MemberRequest, member_view
from monitoring.alerts.listing import firing_alerts
from monitoring.dashboards import splits
from monitoring.dashboards.charts import charts
from monitoring.dashboards.first_steps import first_steps, was_ever_called
from monitoring.dashboards.lens import Lens
from monitoring.dashboards.series import bars
from monitoring.figures.sums import total
from monitoring.figures.windows import WINDOWS
from monitoring.log.filters import Filters
from monitoring.log.links import log_url
from monitoring.log.listing import log_rows
from monitoring.log.scanning import Selection
from monitoring.models import AlertRule
from tools.permissions import find_tool

LISTED = 10
SHOWN_ALERTS = 4
MARKED_VERSIONS = 30


def _common(
    lens: Lens, versions: Sequence[tuple[datetime, int]] = (), thresholds: Sequence[int] = ()
) -> dict[str, Any]:
    series = bars(lens)
    totals = total(bar.figures for bar in series)
    percentiles = {"p50": totals.p50, "p95": totals.p95, "p99": totals.p99}
    return {
        "lens": lens,
        "windows": WINDOWS,
        "totals": totals,
        "links": splits.links(lens, totals),
        "percentiles": [(name, value, splits.slow_link(lens, value)) for name, value in percentiles.items()],
        "charts": charts(lens, series, versions, thresholds),
    }


def _latest_calls(lens: Lens) -> dict[str, Any]:
    filters = lens.filters | {"status": "", "since": ""}
    found = Selection(Filters.read(filters), lens.request.member, lens.directory).scan(LISTED, seconds=0.02)
    return {"calls": log_rows(found.ids), "all_calls": log_url(**filters)}


def _unused_tools(lens: Lens, called: Set[int], **only: str) -> list[str]:
    assigned = Assignment.objects.filter(agent__workspace_id=lens.request.member.workspace_id, **only)
    idle = set(assigned.values_list("tool_id", flat=True).distinct()).difference(called)
    return sorted(name for name, tool_id in lens.directory.live.items() if tool_id in idle)


def _show(request: MemberRequest, name: str, context: dict[str, Any]) -> HttpResponse:
    return render(request, f"monitoring/{name}.html{'#live' if request.htmx else ''}", context)


@member_view
def overview(request: MemberRequest) -> HttpResponse:
    lens = Lens(request)
    context = _common(lens)
    context["firing"] = firing_alerts(request.member, SHOWN_ALERTS)
    if not context["totals"].calls and not was_ever_called(request.member, lens.directory):
        return _show(request, "overview", context | {"steps": first_steps(request.member)})
    tools = splits.table(lens, splits.by_tool(lens))
    return _show(
        request, "overview", context | {"split": tools, "unused": _unused_tools(lens, tools["called"])}
    )


@member_view
def tool_stats(request: MemberRequest, name: str) -> HttpResponse:
    tool = find_tool(name, request.member)
    lens = Lens(request, tool=tool)
    versions = tool.versions.filter(number__gt=1, created_at__gte=lens.window.began).order_by("-number")
    rules = AlertRule.objects.filter(Q(tool=tool) | Q(tool=None), workspace_id=tool.workspace_id)
    limits = (
        rules.exclude(latency_threshold_ms=None).values_list("latency_threshold_ms", flat=True).distinct()
    )
    context = _common(
        lens, list(versions.values_list("created_at", "number")[:MARKED_VERSIONS]), list(filter(None, limits))
    )
    totals, agents = context["totals"], splits.table(lens, splits.by_agent(lens, tool.pk))
    holders = tool.assignments.order_by("agent__name").values_list("agent_id", "agent__name")
    context |= {
        "tool": tool,
        "firing": firing_alerts(request.member, SHOWN_ALERTS, tool=tool),
        "split": agents,
        "versions": splits.table(lens, splits.by_version(tool.pk, tool.latest.number)),
        "reasons": [
            (reason, lens.link(status="error", error=reason.code, reason=reason.reason))
            for reason in totals.commonest_reasons()
        ],
        "parameters": [
            (path, calls, lens.link(status="error", parameter=path))
            for path, calls in Counter(totals.parameters).most_common(LISTED)
        ],
        "idle_agents": [holder for holder in holders if holder[0] not in agents["called"]],
    }
    return _show(request, "tool_stats", context | _latest_calls(lens))


@member_view
def agent_stats(request: MemberRequest, agent_id: str) -> HttpResponse:
    agent = find_agent(agent_id, request.member)
    lens = Lens(request, agent_id=agent.pk)
    tools = splits.table(lens, splits.by_tool(lens))
    context = {
        "agent": agent,
        "split": tools,
        "unused": _unused_tools(lens, tools["called"], agent_id=agent.pk),
    }
    return _show(request, "agent_stats", _common(lens) | context | _latest_calls(lens))
