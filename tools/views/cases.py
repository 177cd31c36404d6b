"""A tool's Cases tab."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from hive.common.errors import Conflict, Invalid, NotFound
from hive.common.jsontext import JSONObject
from hive.common.validation import storable
from hive.workspaces.models import Role
from hive.workspaces.pages import MemberRequest, add_problem, go_to, member_view, posted
from tools import cases
from tools.models import Draft, Execution, Tool
from tools.permissions import find_tool, require_edit
from tools.verdicts import run_case
from tools.views.lookups import as_number
from tools.widgets import PLAIN_TYPING, JSONObjectField


class CaseForm(forms.Form):
    name = forms.CharField(max_length=100)
    arguments = JSONObjectField(rows=4)
    outcome = forms.ChoiceField(
        label="It should",
        choices=[
            ("succeed", "Succeed"),
            ("fail", "Fail"),
            *((code, f"Fail with {code}") for code in cases.EXPECTABLE_FAILURES),
        ],
    )
    checks = forms.CharField(
        required=False,
        widget=forms.Textarea(
            {"rows": 2, "class": "mono grows", "placeholder": "price > `0`", **PLAIN_TYPING}
        ),
        help_text="Optional. One JMESPath expression a line, each of which must be true of the result.",
    )
    max_latency_ms = forms.IntegerField(label="Longest latency, in ms", required=False, min_value=1)
    context = JSONObjectField(rows=1)

    @staticmethod
    def initial_for(fields: JSONObject) -> JSONObject:
        outcome = "succeed" if fields["should_succeed"] else fields["error_code"] or "fail"
        return fields | {
            "outcome": outcome,
            "checks": "\n".join(fields["checks"]),
            "context": fields["context"] or None,
        }

    def case_fields(self) -> JSONObject:
        typed = dict(self.cleaned_data)
        outcome = typed.pop("outcome")
        checks = [line.strip() for line in typed["checks"].splitlines() if line.strip()]
        return typed | {
            "arguments": typed["arguments"] or {},
            "context": typed["context"] or {},
            "should_succeed": outcome == "succeed",
            "error_code": outcome if outcome in cases.EXPECTABLE_FAILURES else "",
            "checks": checks if outcome == "succeed" else [],
        }


@member_view
def tool_cases(request: MemberRequest, name: str) -> HttpResponse:
    """A POST runs the case that follows `after`, and its reply asks for the next, so that progress shows."""
    tool = find_tool(name, request.member)
    listed = tool.cases.defer("context")
    if request.method != "POST":
        return render(request, "tools/cases/page.html", {"tool": tool, "cases": listed})
    waiting = list(
        listed.filter(pk__gt=as_number(request.POST.get("after", ""))).values_list("pk", flat=True)
    )
    if waiting:
        run_case(cases.find_case(tool, waiting[0]), tool.latest, by=request.member)
    context = {
        "tool": tool,
        "cases": listed,
        "waiting": waiting[1:],
        "after": waiting[0] if waiting else 0,
        "done": len(listed) - len(waiting[1:]),
        "passed": sum(bool(case.last_run and case.last_run["passed"]) for case in listed),
        "has_run": True,
    }
    return render(request, "tools/cases/table.html", context)


@member_view(role=Role.MEMBER)
def case_edit(request: MemberRequest, name: str, case_id: int | None = None) -> HttpResponse:
    tool = find_tool(name, request.member)
    require_edit(request.member, tool)
    case = None if case_id is None else cases.find_case(tool, case_id)
    blank = cases.DEFAULTS | {"arguments": dict.fromkeys(tool.latest.input_schema.get("required", ()), "")}
    initial = CaseForm.initial_for(cases.case_fields(case) if case else blank)
    form = CaseForm(posted(request), initial=initial)
    if form.is_valid():
        try:
            cases.save_case(tool, form.case_fields(), by=request.member, case=case)
        except (Invalid, Conflict) as problem:
            add_problem(form, problem)
        else:
            return go_to(request, reverse("tool_cases", args=[tool.name]))
    context = {"tool": tool, "case": case, "form": form}
    return render(request, "tools/cases/dialog.html", context, status=422 if form.errors else 200)


@member_view
@require_POST
def case_delete(request: MemberRequest, name: str, case_id: int) -> HttpResponse:
    cases.delete_case(cases.find_case(find_tool(name, request.member), case_id), by=request.member)
    return redirect("tool_cases", name)


@member_view
@require_POST
def case_keep(request: MemberRequest) -> HttpResponse:
    """With htmx the page stays as it is."""
    by = request.member
    execution = (
        Execution.objects.visible_to(by).filter(pk=storable(request.POST.get("execution", ""))).first()
    )
    if execution is None:
        raise NotFound("That call is not in the log.")
    if tool := Tool.objects.visible_to(by).filter(pk=execution.tool_id).first():
        case = cases.keep_case(tool, execution, by=by)
        messages.success(request, f"Kept as the case “{case.name}”.")
        return HttpResponse(status=204) if request.htmx else redirect("tool_cases", tool.name)
    draft = Draft.objects.filter(member=by, last_test=execution.id).first()
    if draft is None:
        raise NotFound("The tool of that call does not exist, so it can have no cases.")
    if len(draft.cases) >= cases.MAX_CASES:
        raise Invalid(f"A tool may have at most {cases.MAX_CASES} cases.")
    fields = cases.case_from(execution, [each["name"] for each in draft.cases])
    Draft.objects.filter(pk=draft.pk).update(cases=[*draft.cases, cases.read_case(fields)])
    messages.success(request, f"The case “{fields['name']}” will be saved with the tool.")
    return HttpResponse(status=204) if request.htmx else redirect("draft_step", draft.id, "test")
