"""The REST API, under /api/v1. A router takes a member's token unless it says otherwise."""

import logging

from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI, Swagger
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.operation import PathView

from hive import __version__
from hive.common.api import problem_response
from hive.common.errors import Invalid, NotFound, Problem, Unauthorized, Unavailable
from hive.common.validation import join_problems
from hive.workspaces.api_auth import MemberToken

logger = logging.getLogger("hive.api")

ROUTERS = [
    "agents.api.calls.router",
    "agents.api.formats.router",
    "tools.api.tools.router",
    "tools.api.cases.router",
    "tools.api.secrets.router",
    "tools.api.imports.router",
    "tools.api.files.router",
    "agents.api.agents.router",
    "agents.api.messages.router",
    "agents.api.providers.router",
    "monitoring.api.executions.router",
    "monitoring.api.stats.router",
    "monitoring.api.alerts.router",
    "monitoring.api.configuration.router",
    "hive.workspaces.api.router",
]

# A deep link sits inside a button, where a screen reader cannot reach it.
reference = Swagger(settings={"deepLinking": False})
api = NinjaAPI(title="Hive", version=__version__, urls_namespace="api", auth=MemberToken(), docs=reference)
for router in ROUTERS:
    api.add_router("", router)


class Internal(Problem):
    status = 500
    code = "internal_error"


class WrongMethod(Problem):
    status = 405
    code = "method_not_allowed"


def explain(request: HttpRequest, error: Exception | type[Exception]) -> HttpResponse:
    match error:
        case Problem():
            problem = error
        case AuthenticationError():
            problem = Unauthorized(
                "Send an API token as 'Authorization: Bearer TOKEN'. Make one under Settings → API tokens."
            )
        case ValidationError():
            fields = {str(item["loc"][-1]): f"{item['msg']}." for item in error.errors}
            problem = Invalid(join_problems(fields), fields)
        case HttpError():
            problem = Problem(str(error))
        case Http404():
            problem = NotFound(
                "There is nothing at this path. /api/v1/docs lists the paths, and none ends in a slash."
            )
        case OperationalError() | InterfaceError():
            logger.warning("The database refused a request: %s", error)
            problem = Unavailable("Hive cannot use its database just now. Try again in a moment.")
        case _:
            logger.exception("%s %s failed", request.method, request.path)
            problem = Internal("Hive failed to handle this request. Its log has the cause.")
    return problem_response(problem)


for kind in (Exception, AuthenticationError, ValidationError, HttpError, Http404):
    api.add_exception_handler(kind, explain)


def _wrong_method(view: PathView) -> HttpResponse:
    methods = ", ".join(method for operation in view.operations for method in operation.methods)
    response = problem_response(WrongMethod(f"This path takes only {methods}."))
    response["Allow"] = methods
    return response


PathView._not_allowed = _wrong_method  # type: ignore[assignment] # Ninja's own is plain text, with no hook.


@csrf_exempt
def not_found(request: HttpRequest) -> HttpResponse:
    return explain(request, Http404())
