"""Settings → Health, the banner that every page has, and /metrics."""

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from hive import __version__
from hive.common.api import bearer_token, problem_response
from hive.common.errors import Unauthorized
from hive.workspaces.accounts import membership_of_token
from hive.workspaces.pages import MemberRequest, member_view
from monitoring.figures.fold import is_behind
from monitoring.health import health_seen_by


@member_view
def health(request: MemberRequest) -> HttpResponse:
    state = health_seen_by(request.member)
    context = {
        "health": state,
        "behind": is_behind(state.uncounted_since),
        "database": connection.display_name,
        "version": __version__,
        "retention_days": settings.HIVE_RETENTION_DAYS,
        "scrape": f"curl -H 'Authorization: Bearer TOKEN' {settings.HIVE_URL}/metrics",
    }
    return render(request, f"monitoring/health.html{'#live' if request.htmx else ''}", context)


@member_view
def banner(request: MemberRequest) -> HttpResponse:
    return render(request, "monitoring/banner.html#poll")


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

    from monitoring.metrics import MemberMetrics

    if not (member := membership_of_token(bearer_token(request))):
        return problem_response(Unauthorized("Send a member's API token as 'Authorization: Bearer TOKEN'."))
    return HttpResponse(generate_latest(MemberMetrics(member)), content_type=CONTENT_TYPE_PLAIN_0_0_4)
