from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from hive.common.errors import Invalid, NotFound
from hive.workspaces import workspaces
from hive.workspaces.forms import HostForm, NameForm
from hive.workspaces.models import Role
from hive.workspaces.pages import (
    MemberRequest,
    add_problem,
    go_to,
    member_view,
    next_url,
    posted,
    problems_on,
    switch_to,
)


def _settings_page(request: MemberRequest, **forms: NameForm | HostForm) -> HttpResponse:
    context = {
        "form": NameForm(initial={"name": request.member.workspace.name}),
        "host_form": HostForm(),
        "shared_hosts": settings.HIVE_PRIVATE_HOSTS,
    }
    return render(request, "workspaces/workspace.html", context | forms)


@member_view(write=Role.ADMIN)
def workspace_settings(request: MemberRequest) -> HttpResponse:
    if request.method != "POST":
        return _settings_page(request)
    form = NameForm(request.POST)
    if form.is_valid():
        with problems_on(form):
            workspaces.rename_workspace(form.cleaned_data["name"], by=request.member)
            messages.success(request, "The workspace is renamed.")
            return redirect("workspace_settings")
    return _settings_page(request, form=form)


@member_view(role=Role.ADMIN)
def workspace_create(request: MemberRequest) -> HttpResponse:
    form = NameForm(posted(request))
    if form.is_valid():
        with problems_on(form):
            switch_to(request, workspaces.create_workspace(form.cleaned_data["name"], by=request.member))
            return redirect("/")
    return render(request, "workspaces/workspace_create.html", {"form": form})


@member_view(write=Role.VIEWER)
@require_POST
def workspace_switch(request: MemberRequest) -> HttpResponse:
    for member in request.memberships:
        if str(member.workspace_id) == request.POST.get("workspace"):
            switch_to(request, member)
            return redirect("/")
    raise NotFound("You are not a member of that workspace.")


@member_view
@require_POST
def private_host_allow(request: MemberRequest) -> HttpResponse:
    """With htmx and no `next`, the page stays as it is, so that a form in progress is kept."""
    try:
        entry = workspaces.allow_private_host(request.POST.get("host", ""), by=request.member)
    except Invalid as problem:
        if request.htmx:
            raise
        form = HostForm(request.POST)
        if form.is_valid():
            add_problem(form, problem)
        return _settings_page(request, host_form=form)
    messages.success(request, f"Tools in this workspace may now reach {entry}.")
    if request.htmx and not request.POST.get("next"):
        return HttpResponse(status=204)
    return go_to(request, next_url(request, "/settings"))


@member_view
@require_POST
def private_host_remove(request: MemberRequest) -> HttpResponse:
    workspaces.remove_private_host(request.POST.get("host", ""), by=request.member)
    messages.success(request, "The host is refused again.")
    return redirect("workspace_settings")
