"""Run Test, for saved versions and for the wizard's drafts."""

from collections.abc import Callable

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST
from django_htmx.http import retarget

from hive.common.errors import Invalid, NotFound
from hive.common.jsontext import JSONObject
from hive.workspaces.pages import MemberRequest, add_problem, member_view
from tools.execution.ending import cancel, end_if_overdue
from tools.execution.presenting import latest_progress, redact_pending
from tools.execution.waiting import Watch
from tools.models import Execution, Source, Tool, ToolVersion
from tools.permissions import find_tool, may_edit, require_use
from tools.starters import sample_arguments
from tools.testing import run_test
from tools.views.lookups import asked_version
from tools.wizard.arguments import ArgumentsForm

QUICK_SECONDS = 0.5  # A call that ends within this is shown at once, with no progress bar before it.


@member_view
def tool_test(request: MemberRequest, name: str) -> HttpResponse:
    tool = find_tool(name, request.member)
    require_use(request.member, tool)
    version = asked_version(request, tool)
    if request.method == "POST":
        return answer_console(request, version.input_schema, lambda: version)[0]
    given: JSONObject = {"arguments": sample_arguments(tool, version.input_schema)}
    if "execution" in request.GET:
        earlier = Execution.objects.filter(
            tool_id=tool.pk, pk=request.GET["execution"].replace("\0", "")
        ).first()
        earlier = earlier and redact_pending(earlier)
        given = {"arguments": earlier.arguments, "context": earlier.context} if earlier else {}
    context = {
        "tool": tool,
        "version": version,
        "numbers": range(tool.latest.number, 0, -1),
        "arguments": ArgumentsForm(version.input_schema, **given),
        "run_url": f"{request.path}?version={version.number}",
    }
    return render(request, "tools/testing/page.html", context)


def answer_console(
    request: MemberRequest, schema: JSONObject, version: Callable[[], ToolVersion]
) -> tuple[HttpResponse, Execution | None]:
    """Switch between the form and JSON, or else run the test."""
    form, execution = ArgumentsForm(schema, request.POST), None
    if form.is_valid() and "args-mode" in request.POST:
        form = form.switched(as_json=request.POST["args-mode"] == "json")
    elif form.is_valid():
        try:
            execution = run_test(
                version(),
                form.arguments(),
                by=request.member,
                context=form.cleaned_data["context"],
                wait=False,
            )
        except Invalid as problem:
            if "context" not in problem.fields:
                raise
            add_problem(form, problem)
    if execution is None:
        context = {"arguments": form, "run_url": request.get_full_path()}
        response = render(request, "tools/testing/input.html", context, status=422 if form.errors else 200)
        return retarget(response, "#test-input"), None
    with Watch.of(execution) as watch:
        watch.wait(QUICK_SECONDS)
    return _result(request, _own_test(request, execution.id)), execution


def _own_test(request: MemberRequest, execution_id: str) -> Execution:
    by = request.member
    tests = Execution.objects.filter(workspace_id=by.workspace_id, user_id=by.user_id, source=Source.TEST)
    execution = tests.filter(pk=execution_id).first()
    if execution is None:
        raise NotFound("You have run no such test.")
    return execution


def _result(request: MemberRequest, execution: Execution) -> HttpResponse:
    tool = Tool.objects.filter(pk=execution.tool_id).first()
    context = {
        "execution": execution,
        "progress": latest_progress(execution),
        "may_keep": may_edit(request.member, tool) if tool else True,
    }
    return render(request, "tools/testing/result.html", context)


@member_view
def test_progress(request: MemberRequest, execution_id: str) -> HttpResponse:
    """While the status is the one that the page shows, only the bar changes, and Cancel stays under the pointer."""
    execution = _own_test(request, execution_id)
    if end_if_overdue(execution):
        execution.refresh_from_db()
    if execution.status == request.GET.get("status"):
        return render(request, "tools/testing/progress.html", {"progress": latest_progress(execution)})
    return retarget(_result(request, execution), "#test-result")


@member_view
@require_POST
def test_cancel(request: MemberRequest, execution_id: str) -> HttpResponse:
    cancel(_own_test(request, execution_id).id)
    return _result(request, _own_test(request, execution_id))
