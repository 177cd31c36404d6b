from collections.abc import Callable
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django.contrib.messages import get_messages
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.cache import patch_vary_headers
from django.utils.functional import SimpleLazyObject

from hive.common.errors import Problem
from hive.common.progress import watched
from hive.workspaces.models import Membership
from hive.workspaces.pages import current_membership, is_htmx, problem_response, with_toasts

CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; frame-ancestors 'none'"
)
time_zones = cache(available_timezones)


def _memberships(request: Any) -> list[Membership]:
    if not request.user.is_authenticated:
        return []
    return list(request.user.memberships.select_related("workspace").order_by("pk"))


class PageMiddleware:
    """Gives a request its workspace and time zone, and a response its policy and toasts."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: Any) -> HttpResponse:
        request.memberships = SimpleLazyObject(lambda: _memberships(request))
        request.member = SimpleLazyObject(lambda: current_membership(request))
        zone = request.COOKIES.get("hive_time_zone")
        with timezone.override(zone if zone and zone in time_zones() else None):
            response = self._respond(request)
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        patch_vary_headers(response, ["HX-Request"])
        if is_htmx(request):
            self._deliver_messages(request, response)
        return response

    def _respond(self, request: Any) -> HttpResponse:
        ticket = request.headers.get("Hive-Progress")
        if not ticket:
            return self.get_response(request)
        with watched(request.user.pk, ticket):
            response = self.get_response(request)
        # Such a form goes through htmx only to show progress, so its redirect is for the whole page.
        if "Location" in response and is_htmx(request):
            response.status_code, response["HX-Redirect"] = 200, response["Location"]
            del response["Location"]
        return response

    def _deliver_messages(self, request: HttpRequest, response: HttpResponse) -> None:
        """A fragment has nowhere to show messages, unless a whole page follows it."""
        messages: Any = get_messages(request)
        leaves = any(name in response for name in ("Location", "HX-Redirect", "HX-Refresh", "HX-Location"))
        if messages.added_new and not messages.used and not leaves:
            with_toasts(response, [(message.level_tag, str(message)) for message in messages])

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return problem_response(request, exception) if isinstance(exception, Problem) else None
