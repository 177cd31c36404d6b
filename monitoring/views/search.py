"""The one search box: any tool, agent or execution."""

from django.db.models import Case, Q, QuerySet, When
from django.http import HttpResponse
from django.shortcuts import redirect, render

from agents.models import Agent
from hive.workspaces.models import Membership
from hive.workspaces.pages import MemberRequest, member_view
from tools.models import Execution
from tools.searching import search_tools

SHOWN = 10
RECENT = 10_000  # Words are looked for in this many executions, so the page stays quick at any history.


def _agents(words: list[str], by: Membership) -> QuerySet[Agent]:
    agents = Agent.objects.filter(workspace_id=by.workspace_id).only("name", "model").order_by("name")
    for word in words:
        agents = agents.filter(Q(name__icontains=word) | Q(model__icontains=word) | Q(pk=word))
    return agents


def _executions(query: str, by: Membership) -> QuerySet[Execution]:
    executions = Execution.objects.visible_to(by).without_payloads().order_by("-pk")
    if query.startswith("exec_"):
        # A range uses the index, which `startswith` does not on SQLite. Ids end in hexadecimal digits.
        return executions.filter(pk__gte=query, pk__lt=f"{query}g")
    ids = Execution.objects.filter(workspace_id=by.workspace_id).order_by("-pk").values_list("pk", flat=True)
    for oldest in ids[RECENT - 1 : RECENT]:
        executions = executions.filter(pk__gte=oldest)
    for word in query.split():
        named = Q(tool_name__icontains=word) | Q(agent_name__icontains=word) | Q(error_reason__icontains=word)
        executions = executions.filter(
            named | Q(error_code=word) | Q(conversation_id=word) | Q(message_id=word)
        )
    return executions


@member_view
def search(request: MemberRequest) -> HttpResponse:
    by = request.member
    words = request.GET.get("q", "").replace("\0", "")[:300].split()[:10]
    query = " ".join(words)
    context: dict[str, object] = {"query": query, "recent": RECENT}
    if query:
        matching = search_tools(by, q=query)
        # A tool whose name matches comes before those that only mention the words.
        rank = Case(When(name__iexact=query, then=0), When(name__icontains=words[0], then=1), default=2)
        tools = list(matching.order_by(rank, "name")[:SHOWN])
        agents = _agents(words, by)
        executions = list(_executions(query, by)[:SHOWN])
        if not request.htmx and executions and executions[0].pk == query:
            return redirect(f"/executions/{query}")
        context |= {
            "tools": tools,
            "tool_count": matching.count() if len(tools) == SHOWN else len(tools),
            "agents": agents[:SHOWN],
            "agent_count": agents.count(),
            "executions": executions,
        }
    return render(request, "monitoring/search.html" + ("#results" if request.htmx else ""), context)
