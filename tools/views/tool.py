"""One tool's page, and what can be done to the tool as a whole."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from hive.common.errors import Conflict, Forbidden, Invalid, Problem
from hive.workspaces.models import Role
from hive.workspaces.pages import MemberRequest, add_problem, go_to, member_view, next_url, posted
from tools import saving
from tools.advice import token_estimate
from tools.chains import callers_of
from tools.definitions import scope_of, tool_fields
from tools.differences import changed_fields
from tools.grants import grant_secret, uses_of
from tools.permissions import find_tool, may_see, require_edit
from tools.views.lookups import as_number, asked_version, posted_version
from tools.widgets import mono_input
from tools.wizard.rows import rows_of
from tools.wizard.rules import RulesForm


@member_view
def tool_detail(request: MemberRequest, name: str) -> HttpResponse:
    by = request.member
    tool = find_tool(name, by)
    version = asked_version(request, tool)
    fields = tool_fields(tool, version)
    callees = version.callees.select_related("tool").order_by("name")
    context = {
        "tool": tool,
        "version": version,
        "fields": fields,
        "rows": rows_of(version.input_schema),
        "secrets": sorted({use.name for use in uses_of(version)}),
        "callees": [callee for callee in callees if callee.tool and may_see(by, callee.tool)],
        "tokens": token_estimate(fields),
    }
    return render(request, "tools/detail.html", context)


@member_view(role=Role.MEMBER)
def tool_rules(request: MemberRequest, name: str) -> HttpResponse:
    by = request.member
    tool = find_tool(name, by)
    if not by.is_admin:
        require_edit(by, tool)
    fields = tool_fields(tool)
    form = RulesForm(posted(request), draft=fields, scope=scope_of(by))
    context: dict[str, object] = {"tool": tool, "form": form}
    if form.is_valid():
        typed = form.definition_fields()
        given = {key: typed[key] for key in changed_fields(fields, fields | typed)}
        try:
            saving.save_tool(given, by=by, tool=tool, revision=as_number(request.POST.get("revision", "")))
        except (Invalid, Conflict, Forbidden) as problem:
            add_problem(form, problem, form.field_for)
            context |= {"saved": fields, "typed": fields | typed} if isinstance(problem, Conflict) else {}
        else:
            messages.success(request, "The rules are saved, and bind every version from the next call.")
            return redirect("tool_detail", tool.name)
    return render(request, "tools/rules.html", context, status=422 if form.errors else 200)


@member_view
@require_POST
def tool_enabled(request: MemberRequest, name: str) -> HttpResponse:
    tool, enabled = find_tool(name, request.member), "enabled" in request.POST
    saving.set_enabled(tool, enabled, by=request.member)
    messages.success(request, f"{tool.name} is {'on again' if enabled else 'switched off for everyone'}.")
    return redirect(next_url(request, reverse("tool_detail", args=[tool.name])))


class DuplicateForm(forms.Form):
    name = forms.CharField(label="Name of the copy", widget=mono_input(autofocus=True))


@member_view(role=Role.MEMBER)
def tool_duplicate(request: MemberRequest, name: str) -> HttpResponse:
    tool = find_tool(name, request.member)
    form = DuplicateForm(posted(request), initial={"name": f"{name[:59]}_copy"})
    if form.is_valid():
        try:
            copy = saving.duplicate_tool(tool, form.cleaned_data["name"], by=request.member)
        except Problem as problem:
            add_problem(form, problem)
        else:
            messages.success(request, f"Created {copy.name}.")
            return go_to(request, reverse("tool_detail", args=[copy.name]))
    return render(
        request, "tools/duplicate.html", {"tool": tool, "form": form}, status=422 if form.errors else 200
    )


@member_view(role=Role.MEMBER)
def tool_delete(request: MemberRequest, name: str) -> HttpResponse:
    tool = find_tool(name, request.member)
    require_edit(request.member, tool)
    if request.method != "POST":
        return render(
            request, "tools/delete.html", {"tool": tool, "callers": callers_of(tool, request.member)}
        )
    saving.delete_tool(tool, by=request.member)
    messages.success(request, f"Deleted {tool.name}. Its calls stay in the log.")
    return go_to(request, reverse("tool_list"))


@member_view
@require_POST
def tool_grant(request: MemberRequest, name: str) -> HttpResponse:
    tool, secret = find_tool(name, request.member), request.POST.get("secret", "").replace("\0", "")
    grant_secret(tool, posted_version(request, tool), secret, by=request.member)
    messages.success(request, f"{tool.name} may now use {secret}.")
    return trigger_client_event(HttpResponse(status=204), "secrets-changed")
