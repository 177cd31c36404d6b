"""A tool's history, and trying a version on logged calls."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from hive.common.errors import Invalid, NotFound
from hive.workspaces.pages import MemberRequest, member_view
from tools.models import Tool
from tools.permissions import find_tool
from tools.replay import logged_calls, rerun, survey
from tools.saving import find_version, restore_version
from tools.views.lookups import as_number, asked_version, posted_version

PAGE_SIZE = 20


def after_saving(request: MemberRequest, tool: Tool, number_before: int | None) -> HttpResponse:
    """Says what was saved, and offers the upgrade if that left an agent on an older version."""
    number = tool.latest.number
    if number_before is None:
        messages.success(request, f"Created {tool.name}.")
    elif number == number_before:
        messages.success(request, f"Saved. The definition is unchanged, so it is still version {number}.")
    else:
        messages.success(request, f"Saved version {number}.")
        if Tool.objects.filter(pk=tool.pk, assignments__pinned__isnull=False).exists():
            return redirect(f"/tools/t/{tool.name}/agents?saved=1")
    return redirect("tool_detail", tool.name)


@member_view
def tool_versions(request: MemberRequest, name: str) -> HttpResponse:
    tool = find_tool(name, request.member)
    version = asked_version(request, tool)
    against = as_number(request.GET.get("against", "")) or version.number - 1
    history = tool.versions.filter(number__gt=0).select_related("author").order_by("-number")
    listed = history.only("tool", "number", "created_at", "author__email")
    own_page = (tool.latest.number - version.number) // PAGE_SIZE + 1
    context = {
        "tool": tool,
        "version": version,
        "against": against,
        "old": find_version(tool, against).definition if against else {},
        "others": [number for number in range(tool.latest.number, 0, -1) if number != version.number],
        "page": Paginator(listed, PAGE_SIZE).get_page(request.GET.get("page", own_page)),
    }
    return render(request, "tools/versions.html", context)


@member_view
@require_POST
def tool_restore(request: MemberRequest, name: str) -> HttpResponse:
    tool, number = find_tool(name, request.member), as_number(request.POST.get("version", ""))
    try:
        return after_saving(request, restore_version(tool, number, by=request.member), tool.latest.number)
    except Invalid as problem:
        messages.error(request, problem.message)
        return redirect(f"/tools/t/{tool.name}/versions?version={number}")


@member_view
def tool_replay(request: MemberRequest, name: str) -> HttpResponse:
    """A POST runs the first of `calls` again, and its reply asks for the rest."""
    tool = find_tool(name, request.member)
    if request.method != "POST":
        version = asked_version(request, tool)
        context = {"tool": tool, "version": version, "survey": survey(tool, version)}
        return render(request, "tools/replay/page.html", context)
    version, confirmed = posted_version(request, tool), bool(request.POST.get("confirmed"))
    first, _, rest = request.POST.get("calls", "").replace("\0", "").partition(",")
    call = logged_calls(tool).filter(pk=first).first()
    if call is None:
        raise NotFound("That call is no longer in the log. Reload the page.")
    context = {
        "tool": tool,
        "version": version,
        "confirmed": confirmed,
        "rest": rest,
        "left": rest.count(",") + 1,
    }
    context["rerun"] = rerun(call, version, by=request.member, confirmed=confirmed)
    return render(request, "tools/replay/rerun.html", context)
