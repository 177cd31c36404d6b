"""The list of tools, and actions on several at once."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Case, Count, When
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from hive.common.errors import Forbidden, NotFound, Problem
from hive.common.jsontext import JSONObject
from hive.common.validation import storable
from hive.workspaces.changes import changing
from hive.workspaces.models import Membership, Role
from hive.workspaces.pages import MemberRequest, member_view, next_url
from hive.workspaces.snapshots import current_snapshot
from tools import saving
from tools.kinds.registry import kind_named
from tools.models import Tool
from tools.permissions import may_edit
from tools.searching import search_tools
from tools.wizard.drafts import has_changes, unfinished_drafts

PAGE_SIZE = 50
SHOWN_DRAFTS = 10
FILTERS = ("q", "namespace", "tag", "kind", "source")
SOURCES = {
    "builtin": "Built-in",
    "manual": "Made here",
    "openapi": "OpenAPI",
    "curl": "curl",
    "mcp": "MCP server",
}

# What each bulk action is called, and the value that it asks for.
ACTIONS = {
    "enable": ("Enable", ""),
    "disable": ("Disable", ""),
    "tag": ("Tag", "Tag to add"),
    "untag": ("Untag", "Tag to remove"),
    "namespace": ("Move", "Namespace"),
    "shared": ("Share", ""),
    "workspace": ("Stop sharing", ""),
    "delete": ("Delete", ""),
}


def _choices(by: Membership) -> dict[str, list[tuple[str, str]]]:
    rows = list(
        Tool.objects.visible_to(by).values_list("namespace", "tags", "current__kind", "source").distinct()
    )
    return {
        "namespace": sorted({(row[0], row[0]) for row in rows}),
        "tag": sorted({(tag, tag) for row in rows for tag in row[1]}),
        "kind": [(kind, kind_named(kind).label) for kind in sorted({row[2] for row in rows})],
        "source": sorted({(row[3], SOURCES.get(row[3], row[3])) for row in rows}),
    }


@member_view
def tool_list(request: MemberRequest) -> HttpResponse:
    by = request.member
    filters = {name: storable(request.GET.get(name, "")).strip() for name in FILTERS}
    built_ins_last = Case(When(source="builtin", then=1), default=0)
    found = search_tools(by, **filters).order_by(built_ins_last, "name").values_list("pk", flat=True)
    page = Paginator(found, PAGE_SIZE).get_page(request.GET.get("page"))
    ids = list(page)
    shown = Tool.objects.select_related("current").in_bulk(ids)
    agents = dict(Tool.objects.filter(pk__in=ids).values_list("pk").annotate(Count("assignments")))
    choices = current_snapshot(by.workspace_id).get(("tool filters", by.user_id), lambda: _choices(by))
    context = {
        "page": page,
        "rows": [(shown[pk], agents[pk]) for pk in ids],
        "query": filters["q"],
        "selects": [(name, filters[name], options) for name, options in choices.items()],
        "is_filtered": any(filters.values()),
        "has_custom": any(source != "builtin" for source, _ in choices["source"]),
        "drafts": [draft for draft in unfinished_drafts(by)[:SHOWN_DRAFTS] if has_changes(draft)],
        "private_count": Tool.objects.others_private(by).count() if by.is_admin else 0,
    }
    return render(request, "tools/list.html", context)


@member_view(role=Role.ADMIN)
def private_tools(request: MemberRequest) -> HttpResponse:
    tools = Tool.objects.others_private(request.member).select_related("author").order_by("name")
    if request.method != "POST":
        page = Paginator(tools, PAGE_SIZE).get_page(request.GET.get("page"))
        return render(request, "tools/private.html", {"page": page})
    tool = tools.filter(name=storable(request.POST.get("name", ""))).first()
    if tool is None:
        raise NotFound("Nobody else has a private tool of that name.")
    saving.set_enabled(tool, "enabled" in request.POST, by=request.member)
    return redirect(request.get_full_path())


@member_view
@require_POST
def tool_bulk(request: MemberRequest) -> HttpResponse:
    """htmx asks for a dialog that names the tools and the agents affected. Its form carries the action out."""
    by, action, value = request.member, request.POST.get("action", ""), request.POST.get("value", "").strip()
    names = [storable(name) for name in request.POST.getlist("names")[:PAGE_SIZE]]
    tools = list(
        Tool.objects.visible_to(by).filter(name__in=names).select_related("current").order_by("name")
    )
    if action not in ACTIONS:
        raise Problem("Choose an action from the list.")
    if request.htmx:
        allowed = [tool for tool in tools if may_edit(by, tool) or (by.is_admin and action != "delete")]
        if not allowed:
            raise Forbidden(
                "Only a tool's author or an admin can change it, and built-in tools cannot be deleted."
            )
        context = {"tools": allowed, "left_out": len(tools) - len(allowed), "action": action}
        context["next"] = request.htmx.current_url_abs_path
        context["verb"], context["asks_for"] = ACTIONS[action]
        return render(request, "tools/bulk.html", context)
    failures = []
    with changing(by.workspace_id):
        for tool in tools:
            try:
                _apply(action, value, tool, by)
            except Problem as problem:
                failures.append(problem.message)
    if done := len(tools) - len(failures):
        messages.success(
            request, f"{'Deleted' if action == 'delete' else 'Changed'} {done} tool{'s' * (done > 1)}."
        )
    if failures:
        messages.error(
            request, f"{len(failures)} stayed as before. {' '.join(list(dict.fromkeys(failures))[:3])}"
        )
    return redirect(next_url(request, "/tools"))


def _apply(action: str, value: str, tool: Tool, by: Membership) -> None:
    rules: dict[str, JSONObject] = {
        "tag": {"tags": list(dict.fromkeys([*tool.tags, value]))},
        "untag": {"tags": [tag for tag in tool.tags if tag != value]},
        "namespace": {"namespace": value},
    }
    if action == "delete":
        saving.delete_tool(tool, by=by)
    elif action in ("enable", "disable"):
        saving.set_enabled(tool, action == "enable", by=by)
    elif (action, tool.visibility) != (
        "workspace",
        "private",
    ):  # That would show it to more people, not fewer.
        saving.save_tool(rules.get(action, {"visibility": action}), by=by, tool=tool, revision=tool.revision)
