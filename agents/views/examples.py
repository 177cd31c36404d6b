from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_POST

from agents.examples import AGENT_NAME, install_examples
from hive.workspaces.models import Membership
from hive.workspaces.pages import MemberRequest, go_to, member_view


def welcome(request: HttpRequest, member: Membership) -> str:
    """Installs the examples, and returns the page on which to try one."""
    first, *_ = install_examples(by=member)
    messages.success(
        request, f"The example tools and the {AGENT_NAME} agent are ready. Run this one to begin."
    )
    return reverse("tool_test", args=[first.name])


@member_view
@require_POST
def examples_install(request: MemberRequest) -> HttpResponse:
    return go_to(request, welcome(request, request.member))
