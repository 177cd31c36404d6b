import re

from django.http import HttpResponse
from django.shortcuts import render

from hive.workspaces.audit_trail import audit_events
from hive.workspaces.models import Role
from hive.workspaces.pages import MemberRequest, member_view

PAGE_SIZE = 50


def _cursor(request: MemberRequest, name: str) -> int | None:
    text = request.GET.get(name, "")
    return int(text) if re.fullmatch(r"[0-9]{1,18}", text) else None


@member_view(role=Role.ADMIN)
def audit_trail(request: MemberRequest) -> HttpResponse:
    events = audit_events(request.GET.get("q", ""), by=request.member)
    before, after = _cursor(request, "before"), _cursor(request, "after")
    if after:
        events = events.filter(pk__gt=after).reverse()
    elif before:
        events = events.filter(pk__lt=before)
    found = list(events[: PAGE_SIZE + 1])
    more = len(found) > PAGE_SIZE
    shown = sorted(found[:PAGE_SIZE], key=lambda event: -event.pk)
    context = {
        "rows": [(event, event.note_for(request.member)) for event in shown],
        "newer": shown[0].pk if shown and (more if after else before) else None,
        "older": shown[-1].pk if shown and (after or more) else None,
    }
    return render(request, "workspaces/audit.html", context)
