"""The execution log, and the page of one call."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils import timezone

from agents.models import Agent
from hive.common.errors import Invalid
from hive.common.ids import first_id_at, made_at
from hive.workspaces.pages import MemberRequest, member_view
from monitoring.directory import Directory
from monitoring.figures.windows import WINDOWS, as_datetime
from monitoring.log import export
from monitoring.log.filters import Filters, aware
from monitoring.log.links import log_url
from monitoring.log.listing import log_rows, waterfall
from monitoring.log.scanning import Selection, find_execution
from tools.execution.presenting import latest_progress, redact_pending
from tools.models import Execution, Source, Status, Tool
from tools.permissions import may_edit, may_use

ROWS = 50
MAX_NEW = 99
PAGE_SECONDS, SEARCH_SECONDS = 0.03, 1.5
# Filters that links set and the form has no field for.
CHIPS = {
    "reason": "Reason: {}",
    "version": "Version {}",
    "parameter": "Parameter: {}",
    "min_latency_ms": "At least {} ms",
}
FORMATS = {"csv": (export.as_csv, "text/csv"), "jsonl": (export.as_json_lines, "application/x-ndjson")}


@member_view
def execution_list(request: MemberRequest) -> HttpResponse:
    directory = Directory(request.member)
    given = {name: request.GET[name] for name in Filters.model_fields if request.GET.get(name)}
    try:
        context = _page(request, Selection(Filters.read(given), request.member, directory))
    except Invalid as problem:
        context = {"problem": problem.message}
    context |= {"given": given, "query": log_url(**given).partition("?")[2]}
    if request.htmx and request.htmx.target == "log":
        return render(request, "monitoring/log.html#rows", context)
    context |= _form(request, given, directory)
    return render(request, "monitoring/log.html", context, status=422 if "problem" in context else 200)


def _page(request: MemberRequest, selection: Selection) -> dict[str, Any]:
    """A page answers at once with what it has found, and then asks for a longer search if that is too little."""
    after, before = request.GET.get("after"), request.GET.get("before")
    began = first_id_at("exec", timezone.now())
    seconds = SEARCH_SECONDS if request.htmx else PAGE_SECONDS
    found = selection.scan(ROWS, after or before, seconds=seconds, newer=bool(after))
    if after and not found.cursor:  # That reached the newest calls, so the first page takes its place.
        after = before = None
        found = selection.scan(ROWS, seconds=seconds)
    behind = found.ids[0] if found.ids else after or before
    return {
        "calls": log_rows(found.ids),
        "newer": found.cursor if after else before and behind,
        "older": behind if after else found.cursor,
        "newest": None if after or before else max([began, *found.ids]),
        "reached": found.cut_short and found.cursor and as_datetime(made_at(found.cursor)),
    }


def _form(request: MemberRequest, given: dict[str, str], directory: Directory) -> dict[str, Any]:
    tools = {name: name for name in sorted(directory.live)}
    if (tool := given.get("tool")) and tool not in tools:
        entry = directory.find(tool[:64])
        tools[tool] = entry.label if entry else tool
    named = Agent.objects.filter(workspace_id=request.member.workspace_id).order_by("name")
    agents = dict(named.values_list("pk", "name"))
    if agent := given.get("agent"):
        agents.setdefault(agent, agent)
    return {
        "selects": [
            ("tool", "Tool", "Any tool", tools),
            ("agent", "Agent", "Any agent", agents),
            ("status", "Status", "Any status", dict(Status.choices) | {"ended": "Ended"}),
            ("source", "Source", "Any source", {"agents": "No tests"} | dict(Source.choices)),
            (
                "window",
                "Time",
                "Exact times" if given.keys() & {"since", "until"} else "Any time",
                {name: f"Last {shape.words}" for name, shape in WINDOWS.items()},
            ),
        ],
        "times": {name: _for_input(given.get(name, "")) for name in ("since", "until")},
        "more": given.keys() & {"error", "conversation", "since", "until"},
        "chips": [
            (name, given[name], text.format(given[name]), log_url(**given | {name: ""}))
            for name, text in CHIPS.items()
            if name in given
        ],
    }


def _for_input(text: str) -> str:
    with suppress(ValueError, OverflowError):
        return timezone.localtime(aware(datetime.fromisoformat(text))).strftime("%Y-%m-%dT%H:%M:%S")
    return ""


@member_view
def execution_news(request: MemberRequest) -> HttpResponse:
    selection = Selection(Filters.read(request.GET), request.member)
    found = selection.scan(MAX_NEW, request.GET.get("after"), seconds=PAGE_SECONDS, newer=True)
    query = request.GET.copy()
    query.pop("after", None)
    context = {"count": len(found.ids), "more": found.cursor, "query": query.urlencode()}
    return render(request, "monitoring/log_news.html", context)


@member_view
def execution_export(request: MemberRequest, extension: str) -> StreamingHttpResponse:
    write, media_type = FORMATS[extension]
    return StreamingHttpResponse(
        write(Selection(Filters.read(request.GET), request.member)),
        content_type=f"{media_type}; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="executions.{extension}"'},
    )


@member_view
def execution_detail(request: MemberRequest, execution_id: str) -> HttpResponse:
    member = request.member
    execution = redact_pending(find_execution(execution_id, member))
    if request.htmx and request.GET.get("status") == execution.status == Status.AWAITING_APPROVAL:
        return HttpResponse(status=204)
    tool = Tool.objects.visible_to(member).filter(pk=execution.tool_id).first()
    has_arguments = tool is not None and execution.ended and execution.arguments is not None
    context = {
        "execution": execution,
        "tool": tool,
        "agent_exists": Agent.objects.filter(pk=execution.agent_id).exists(),
        "parent": Execution.objects.visible_to(member)
        .without_payloads()
        .filter(pk=execution.parent_id)
        .first(),
        "waterfall": waterfall(execution, member),
        "progress": latest_progress(execution),
        "may_test": tool and has_arguments and may_use(member, tool),
        "may_keep": tool and has_arguments and may_edit(member, tool),
    }
    part = "" if not request.htmx else "#call" if request.htmx.target == "call" else "#pane"
    return render(request, f"monitoring/call.html{part}", context)
