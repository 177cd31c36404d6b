from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_safe

from hive.common.errors import Forbidden
from hive.workspaces.pages import is_htmx, problem_response, sign_in_first


@require_safe
@never_cache
@ensure_csrf_cookie
def session_state(request: HttpRequest) -> HttpResponse:
    """A page asks this before it sends a form, so that it never sends one that would be lost."""
    return JsonResponse({"signed_in": request.user.is_authenticated})


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    if is_htmx(request) and not request.user.is_authenticated:
        return sign_in_first(request)
    advice = "Go back and send it again. If this repeats, allow cookies, and open Hive at its HIVE_URL."
    return problem_response(request, Forbidden(f"Hive could not tell that this form came from you. {advice}"))
