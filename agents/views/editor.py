"""Listing, creating, editing and deleting agents."""

from collections.abc import Mapping

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from agents import saving
from agents.chat.providers import providers_of
from agents.models import Agent, AgentKey, Assignment
from agents.permissions import find_agent, may_manage, require_manage
from agents.views.forms import AgentForm
from agents.views.picker import FOLLOW, Change, Choice, Picker, as_entry, clashes, read_changes
from hive.common.errors import Problem
from hive.common.jsontext import JSON, pretty
from hive.workspaces.models import Role
from hive.workspaces.pages import MemberRequest, add_problem, member_view

PAGE_SIZE = 50


@member_view
def agent_list(request: MemberRequest) -> HttpResponse:
    agents, q = (
        Agent.objects.filter(workspace_id=request.member.workspace_id),
        request.GET.get("q", "").strip(),
    )
    if q:
        agents = agents.filter(Q(name__icontains=q[:200]) | Q(model__icontains=q[:200]) | Q(pk=q))
    agents = agents.select_related("owner").defer("system_prompt", "params").order_by("name", "pk")
    page = Paginator(agents, PAGE_SIZE).get_page(request.GET.get("page"))
    ids = [agent.pk for agent in page]
    held = Assignment.objects.live().filter(agent__in=ids)
    counts = [
        dict(rows.values_list("agent").annotate(Count("pk")))
        for rows in (held, held.outdated(), AgentKey.objects.filter(agent__in=ids))
    ]
    rows = [(agent, *(count.get(agent.pk, 0) for count in counts)) for agent in page]
    return render(request, "agents/list.html", {"page": page, "rows": rows, "q": q})


@member_view(role=Role.MEMBER)
def agent_create(request: MemberRequest) -> HttpResponse:
    return _edit(
        request, Agent(workspace_id=request.member.workspace_id, owner=request.user), "agents/create.html"
    )


@member_view
def agent_detail(request: MemberRequest, agent_id: str) -> HttpResponse:
    return _edit(request, find_agent(agent_id, request.member), "agents/detail.html")


def _edit(request: MemberRequest, agent: Agent, template: str) -> HttpResponse:
    by, posted = request.member, request.method == "POST"
    form = AgentForm(request.POST if posted else None, agent, editable=may_manage(by, agent))
    changes = {name: Change(None, Choice("latest")) for name in request.GET.getlist("tool") if not agent.pk}
    conflicts: list[tuple[str, str]] = []
    row_errors: dict[str, str] = {}
    if posted:
        require_manage(by, agent)
        changes, valid = read_changes(request.POST), form.is_valid()
        conflicts = _conflicts(form, agent, changes, request) if agent.pk else []
        if valid and not conflicts:
            given = form.changes() | {
                "tools": [as_entry(name, change.now) for name, change in changes.items()]
            }
            try:
                saved = saving.save_agent(
                    given, by=by, agent=agent if agent.pk else None, revision=agent.revision
                )
            except Problem as problem:
                row_errors = _show_problem(problem, form, list(changes))
            else:
                messages.success(request, f"Saved {saved.name}." if agent.pk else f"Created {saved.name}.")
                return redirect("agent_detail", saved.pk)
    picker = Picker(agent, by)
    context = {
        "agent": agent,
        "form": form,
        "conflicts": conflicts,
        "counts": picker.counts(),
        "known_models": [name for provider in providers_of(by.workspace_id) for name in provider.model_names],
        **picker.context({}, changes, row_errors),
    }
    return render(request, template, context, status=409 if conflicts else 422 if posted else 200)


def _conflicts(
    form: AgentForm, agent: Agent, changes: Mapping[str, Change], request: MemberRequest
) -> list[tuple[str, str]]:
    """What someone else saved, where this person changed the same thing."""
    fields = [(label, _value_in_words(value)) for label, value in form.take_clashes()]
    tools = clashes(agent, changes, request.member)
    return fields + [(name, _choice_in_words(choice)) for name, choice in tools.items()]


def _value_in_words(value: JSON) -> str:
    if isinstance(value, bool):
        return "On" if value else "Off"
    return (value if isinstance(value, str) else pretty(value)) if value else "Empty"


def _choice_in_words(choice: Choice | None) -> str:
    if choice is None:
        return "Removed"
    version = "Follows the newest version" if choice.version == FOLLOW else f"Pinned to v{choice.version}"
    return f"{version}, at most {choice.cap} per conversation" if choice.cap else version


def _show_problem(problem: Problem, form: AgentForm, names: list[str]) -> dict[str, str]:
    """Returns what is wrong with rows of the tool list, by name. The rest goes on the form."""
    rows = {}
    for path in [path for path in problem.fields if path.startswith("tools.")]:
        _, index, field = path.split(".")[:3]
        label = "The maximum per conversation" if field.startswith("max") else "The version"
        rows[names[int(index)]] = f"{label} {problem.fields.pop(path)}"
    if rows:
        form.add_error(None, f"Nothing was saved. Check {', '.join(rows)} in the list of tools.")
    if problem.fields or not rows:
        add_problem(form, problem)
    return rows


@member_view
def agent_tools(request: MemberRequest) -> HttpResponse:
    """The list of tools under other filters, or its next slice, for a saved agent or a new one."""
    by = request.member
    agent_id = request.GET.get("agent")
    agent = find_agent(agent_id, by) if agent_id else Agent(workspace_id=by.workspace_id, owner=by.user)
    context = Picker(agent, by).context(request.GET, {}, {})
    part = "further" if request.GET.get("after") else "tools"
    return render(request, f"agents/picker.html#{part}", {"agent": agent, **context})


@member_view
@require_POST
def agent_delete(request: MemberRequest, agent_id: str) -> HttpResponse:
    agent = find_agent(agent_id, request.member)
    saving.delete_agent(agent, by=request.member)
    messages.success(request, f"Deleted {agent.name}.")
    return redirect("agent_list")
