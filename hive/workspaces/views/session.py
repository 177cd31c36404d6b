from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest, JsonResponse
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_safe

from hive.common.errors import Forbidden
from hive.common.progress import last_report
from hive.workspaces.pages import MemberRequest, is_htmx, member_view, problem_response, sign_in_first


@require_safe
@never_cache
@ensure_csrf_cookie
def session_state(request: HttpRequest) -> HttpResponse:
    """A page asks this before it sends a form, so that it never sends one that would be lost."""
    return JsonResponse({"signed_in": request.user.is_authenticated})


@never_cache
@member_view
def request_progress(request: MemberRequest) -> HttpResponse:
    return JsonResponse(last_report(request.user.pk, request.GET.get("ticket", "")))


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    if is_htmx(request) and not request.user.is_authenticated:
        return sign_in_first(request)
    advice = "Go back and send it again. If this repeats, allow cookies, and open Hive at its HIVE_URL."
    return problem_response(request, Forbidden(f"Hive could not tell that this form came from you. {advice}"))


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Rendered without the request, which may have been refused before it got a user."""
    message = (
        "Hive does not answer at this address. Whoever runs it can set HIVE_URL to the address that people use. "
        "A proxy in front of it must pass the Host header on."
        if isinstance(exception, DisallowedHost)
        else "Hive could not read this request. Go back and try again."
    )
    context = {"title": "That did not work", "message": message}
    return HttpResponseBadRequest(render_to_string("ui/problem.html", context))
