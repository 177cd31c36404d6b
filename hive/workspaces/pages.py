"""What every page's view is made of."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, Protocol, overload

from django.contrib.auth.views import redirect_to_login
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed, QueryDict
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRedirect, reswap, trigger_client_event
from django_htmx.middleware import HtmxDetails

from hive.common.errors import Conflict, Forbidden, Invalid, NotFound, Problem
from hive.workspaces.changes import require_role
from hive.workspaces.models import Membership, Role, User

SAFE_METHODS = ("GET", "HEAD")
PAGE_METHODS = (*SAFE_METHODS, "POST")
PROBLEM_HEADINGS = {403: ("Not allowed", "lock"), 404: ("Not found", "search")}


class MemberRequest(HttpRequest):
    user: User
    member: Membership
    memberships: list[Membership]
    htmx: HtmxDetails


class View(Protocol):
    def __call__(self, request: HttpRequest, /, *args: Any, **kwargs: Any) -> HttpResponseBase: ...


Handler = Callable[..., HttpResponseBase]


@overload
def member_view(view: Handler, /) -> View: ...
@overload
def member_view(*, role: str = ..., write: str = ...) -> Callable[[Handler], View]: ...
def member_view(view: Handler | None = None, /, *, role: str = Role.VIEWER, write: str = Role.MEMBER) -> Any:
    """Let in members of the current workspace: `role` to look, and also `write` to POST."""

    def decorate(view: Handler) -> View:
        @wraps(view)
        def guarded(request: Any, /, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if request.method not in PAGE_METHODS:
                return HttpResponseNotAllowed(PAGE_METHODS)
            if not request.user.is_authenticated:
                return sign_in_first(request)
            if not request.memberships:
                raise Forbidden(
                    "You are in no workspace. Open your invitation link, or ask an admin for one."
                )
            request.member = _acting_membership(request)
            require_role(request.member, role, "open this page")
            if request.method not in SAFE_METHODS:
                require_role(request.member, write, "do this")
            return view(request, *args, **kwargs)

        return guarded

    return decorate(view) if view else decorate


def current_membership(request: MemberRequest) -> Membership | None:
    if not request.memberships:
        return None
    chosen = request.session.get("workspace")
    return next((m for m in request.memberships if m.workspace_id == chosen), request.memberships[0])


def _acting_membership(request: MemberRequest) -> Membership | None:
    """A form acts in the workspace that its page showed, even if another tab has switched since."""
    current = current_membership(request)
    shown = request.headers.get("Hive-Workspace") or request.POST.get("page_workspace")
    if not shown:
        return current
    member = next((m for m in request.memberships if str(m.workspace_id) == shown), None)
    if member is None:
        raise NotFound("You are no longer a member of the workspace that this page shows.")
    if member != current and request.method not in SAFE_METHODS:
        switch_to(request, member)
    return member


def switch_to(request: HttpRequest, member: Membership) -> None:
    request.session["workspace"] = member.workspace_id


def is_htmx(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


def sign_in_first(request: HttpRequest) -> HttpResponse:
    if is_htmx(request):
        return HttpResponse(status=401)
    return redirect_to_login(request.get_full_path() if request.method in SAFE_METHODS else "/")


def go_to(request: HttpRequest, url: str) -> HttpResponse:
    """Redirect the whole page, whether htmx or the browser asked."""
    return HttpResponseClientRedirect(url) if is_htmx(request) else redirect(url)


def next_url(request: HttpRequest, default: str) -> str:
    """The request's `next`, if that is a page of this site."""
    url = request.POST.get("next") or request.GET.get("next", "")
    return url if url.startswith("/") and url_has_allowed_host_and_scheme(url, None) else default


def add_problem(form: BaseForm, problem: Problem, field_for: Callable[[str], str | None] = str) -> None:
    """Show a problem on a validated form: beside each field that it names, or else at the top."""
    for path, message in problem.fields.items():
        name = field_for(path)
        if name in form.fields:
            form.add_error(name, message)
        else:
            form.add_error(None, f"{path}: {message}")
    if not problem.fields:
        form.add_error(None, problem.message)


def with_toasts(response: HttpResponse, toasts: list[tuple[str, str]]) -> HttpResponse:
    """Each toast is a level and a message."""
    items = [{"level": level, "message": message[:500]} for level, message in toasts]
    return trigger_client_event(response, "toasts", {"items": items})


def problem_response(request: HttpRequest, problem: Problem) -> HttpResponse:
    if is_htmx(request):
        return with_toasts(reswap(HttpResponse(status=problem.status), "none"), [("error", problem.message)])
    title, shape = PROBLEM_HEADINGS.get(problem.status, ("That did not work", "warning"))
    context = {"title": title, "shape": shape, "message": problem.message}
    return render(request, "ui/problem.html", context, status=problem.status)


def posted(request: HttpRequest) -> QueryDict | None:
    """A form's data: None leaves it unbound."""
    return request.POST if request.method == "POST" else None


@contextmanager
def problems_on(form: BaseForm) -> Iterator[None]:
    """Input that an operation refuses goes back on its form, and the view carries on to show it."""
    try:
        yield
    except (Invalid, Conflict) as problem:
        add_problem(form, problem)
