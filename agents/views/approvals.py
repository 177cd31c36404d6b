"""The inbox of calls that wait for a person."""

from django.core.paginator import Paginator
from django.db.models import TextField
from django.db.models.functions import Cast, Length
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from agents.approvals import decide_approval, waiting_for
from hive.common.errors import Conflict, Invalid
from hive.common.validation import storable
from hive.workspaces.models import AuditEvent, Membership
from hive.workspaces.pages import MemberRequest, member_view, next_url
from tools.models import Execution

PAGE_SIZE = 20
RECENT_DECISIONS = 15
MAX_INLINE_ARGUMENTS = 20_000  # Longer ones are read, and decided on, on the execution's own page.


@member_view
def approval_list(request: MemberRequest) -> HttpResponse:
    waiting = waiting_for(request.member).order_by("id")
    page = Paginator(waiting.defer("caller", "context", "arguments"), PAGE_SIZE).get_page(
        request.GET.get("page")
    )
    sized = Execution.objects.alias(size=Length(Cast("arguments", TextField())))
    inline = sized.filter(size__lte=MAX_INLINE_ARGUMENTS).in_bulk([row.pk for row in page])
    context = {
        "page": page,
        "calls": [(inline.get(row.pk, row), row.pk in inline) for row in page],
        "newest": waiting.values_list("pk", flat=True).last() or "",
        "decisions": _recent_decisions(request.member),
    }
    return render(request, "agents/approvals.html", context)


def _recent_decisions(member: Membership) -> list[tuple[AuditEvent, Execution, str]]:
    """From the audit trail, which is small, because executions have no index by decision."""
    events = AuditEvent.objects.filter(
        workspace_id=member.workspace_id, action__in=["call.approved", "call.denied"]
    ).order_by("-id")[:RECENT_DECISIONS]
    notes = [(event, *event.note.partition(" ")[::2]) for event in events]
    calls = Execution.objects.visible_to(member).without_payloads().in_bulk([pk for _, pk, _ in notes])
    return [(event, calls[pk], reason) for event, pk, reason in notes if pk in calls]


@member_view
def approval_news(request: MemberRequest) -> HttpResponse:
    """Calls that arrived after the inbox was drawn. They are offered, so that no button moves under a click."""
    count = waiting_for(request.member).filter(id__gt=storable(request.GET.get("after", ""))).count()
    if not count:
        return HttpResponse(status=204)
    return render(request, "agents/approvals.html#news", {"count": count})


@member_view
def approval_count(request: MemberRequest) -> HttpResponse:
    return render(request, "agents/approval_count.html#count")


@member_view
@require_POST
def approval_decide(request: MemberRequest, execution_id: str) -> HttpResponse:
    decision, reason = request.POST.get("decision"), request.POST.get("reason", "")
    if decision not in ("approve", "deny"):
        raise Invalid("Choose Approve or Deny.")
    context: dict[str, object] = {"approved": decision == "approve"}
    try:
        context["execution"] = decide_approval(
            execution_id, approve=decision == "approve", reason=reason, by=request.member
        )
    except Conflict as problem:
        if not request.htmx:
            raise
        context["too_late"] = problem.message
    if not request.htmx:
        return redirect(next_url(request, reverse("approval_list")))
    response = render(request, "agents/decided.html", context, status=409 if "too_late" in context else 200)
    return trigger_client_event(response, "decided")
