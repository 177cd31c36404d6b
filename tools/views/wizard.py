"""The wizard's pages. A submitted step is stored and then redirected from, so Back and reload are always safe."""

from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from hive.common.errors import Conflict, Invalid, NotFound, Problem
from hive.workspaces.models import Role
from hive.workspaces.pages import MemberRequest, go_to, member_view
from tools.advice import advise, token_estimate
from tools.credentials import find_credentials, move_credential
from tools.definitions import read_tool, tool_fields
from tools.differences import label_of
from tools.grants import Need
from tools.kinds.registry import kind_named
from tools.models import Draft, Execution, Status, ToolVersion
from tools.permissions import find_tool
from tools.replay import survey
from tools.schemas.inferring import infer_schema
from tools.starters import STARTERS
from tools.testing import make_draft
from tools.verdicts import run_cases
from tools.views.lookups import as_number
from tools.views.testing import answer_console
from tools.views.versions import after_saving
from tools.wizard import drafts
from tools.wizard.arguments import ArgumentsForm
from tools.wizard.parameters import NO_PARAMETERS
from tools.wizard.steps import ARGUMENTS, STEPS, Wizard, show_problem

GONE = "That draft has been saved or discarded."


@member_view(role=Role.MEMBER)
def tool_create(request: MemberRequest) -> HttpResponse:
    if request.method != "POST":
        return redirect(drafts.start_draft({}, by=request.member))
    starter = next((each for each in STARTERS if each.key == request.POST.get("template")), None)
    if starter is None:
        raise NotFound("There is no such template.")
    return redirect(
        drafts.start_draft(starter.fields(request.member), by=request.member, arguments=starter.arguments)
    )


@member_view(role=Role.MEMBER)
def tool_edit(request: MemberRequest, name: str) -> HttpResponse:
    draft = drafts.start_editing(find_tool(name, request.member), by=request.member)
    if draft.touched:
        messages.success(request, "Here is the edit that you left unfinished.")
    step = request.GET.get("step", "")
    return redirect(drafts.draft_url(draft, step if step in STEPS else STEPS[0]))


def _wizard(request: MemberRequest, draft_id: str) -> Wizard:
    draft = drafts.find_draft(draft_id, request.member)
    if draft is None:
        raise NotFound(GONE)
    return Wizard(draft, request.member)


@never_cache
@member_view(role=Role.MEMBER)
def draft_step(request: MemberRequest, draft_id: str, step: str) -> HttpResponse:
    draft = drafts.find_draft(draft_id, request.member)
    if draft is None:
        messages.success(request, GONE)
        return redirect("tool_list")
    wizard = Wizard(draft, request.member)
    if request.method == "POST":
        return _submit(request, wizard, step)

    wizard.absorb_others(step)
    forms = wizard.forms(step)
    problem = draft.problem if draft.problem and draft.problem["step"] == step else None
    index = STEPS.index(step)
    context = _aside(wizard, step) | {
        "forms": forms,
        "problems": show_problem(forms, problem),
        "steps": STEPS,
        "index": index,
        "previous": STEPS[index - 1] if index else "",
        "following": STEPS[index + 1] if step != STEPS[-1] else "",
        "kind": kind_named(draft.fields["kind"]),
        "starters": STARTERS if step == "basics" and not draft.touched and not draft.tool else (),
    }
    if draft.tool and drafts.is_stale(draft):
        context |= {
            "theirs": tool_fields(draft.tool),
            "contested": list(map(label_of, drafts.contested_fields(draft))),
        }
    if step == "test":
        schema = draft.fields.get("input_schema") or NO_PARAMETERS
        context["arguments"] = ArgumentsForm.resumed(schema, wizard.typed(ARGUMENTS))
        context |= {"execution": drafts.current_test(draft), "may_keep": True}
    return render(request, "tools/wizard/page.html", context)


def _submit(request: MemberRequest, wizard: Wizard, step: str) -> HttpResponse:
    draft = wizard.draft
    wizard.record(step, request.POST)
    draft.edition += 1
    draft.save()
    action, _, subject = request.POST.get("action", "").partition(":")
    try:
        if action == "save" and not (fault := wizard.first_fault(STEPS)):
            return _save(request, draft)
        following = fault if action == "save" else _act(request, wizard, step, action, subject)
    except Problem as problem:
        following = wizard.note(problem, step)
    draft.save()
    return redirect(
        drafts.draft_url(draft, following or step)
        + ("#output" if action == "infer" and not draft.problem else "")
    )


def _act(request: MemberRequest, wizard: Wizard, step: str, action: str, subject: str) -> str:
    """Returns the step to show next."""
    draft = wizard.draft
    if action == "infer":
        tested = Execution.objects.filter(pk=draft.last_test, status=Status.SUCCESS).first()
        if tested is None or tested.result is None:
            raise Invalid("Run a test that returns a result first. The schema is worked out from it.")
        del draft.typed[step]
        draft.fields["output_schema"] = infer_schema(tested.result)
    wizard.absorb(*STEPS)
    if action == "go" and subject in STEPS:
        forward = STEPS.index(subject) > STEPS.index(step)
        return (forward and wizard.first_fault(STEPS[: STEPS.index(subject)])) or subject
    # Text that is still outside the draft's fields would later be written over what the action did.
    if unfinished := [each for each in (STEPS if action == "catch_up" else [step]) if each in draft.typed]:
        return wizard.first_fault(unfinished) or step
    if action == "catch_up" and draft.tool:
        drafts.catch_up(draft)
    elif action == "schema":
        draft.raw_schema = subject == "json"
    elif action == "move":
        draft.fields, name = move_credential(draft.fields, subject, by=request.member)
        messages.success(request, f"It is now the secret {name}.")
        if draft.last_test or find_credentials(draft.base, wizard.scope.secrets):
            warning = (
                "Earlier versions or tests may still show the credential. Replace it where it was issued."
            )
            messages.warning(request, warning)
    return step


def _save(request: MemberRequest, draft: Draft) -> HttpResponse:
    if drafts.is_stale(draft):
        raise Conflict("Nothing was saved. Take in the other change first, then save again.")
    before = draft.tool.latest.number if draft.tool else None
    return after_saving(request, drafts.save_draft(draft, by=request.member), before)


def _aside(wizard: Wizard, step: str) -> dict[str, Any]:
    fields, errors = wizard.preview(step)
    context = {
        "draft": wizard.draft,
        "step": step,
        "schema": fields.get("input_schema") or NO_PARAMETERS,
        "errors": errors,
        "advice": [each for each in advise(fields) if step in (each.step, "test")],
        "tokens": token_estimate(fields),
    }
    if step in ("endpoint", "test"):
        context["credentials"] = find_credentials(fields, wizard.scope.secrets)
        with suppress(Problem):  # Continue says what is wrong. While someone types, it would only nag.
            definition, _ = read_tool(fields, wizard.scope)
            uses = {use.name: use for use in sorted(kind_named(definition.kind).secret_uses(definition))}
            context["needs"] = [
                Need(use, None) for name, use in uses.items() if name not in wizard.scope.secrets
            ]
            context["secrets"] = [name for name in uses if name in wizard.scope.secrets]
    return context


@member_view(role=Role.MEMBER)
@require_POST
def draft_autosave(request: MemberRequest, draft_id: str, step: str) -> HttpResponse:
    draft = drafts.find_draft(draft_id, request.member)
    if draft is None:
        return HttpResponse(status=204)
    wizard = Wizard(draft, request.member)
    wizard.record(step, request.POST)
    current = Draft.objects.filter(pk=draft.pk, edition=as_number(request.POST.get("edition", "")))
    kept = {name: getattr(draft, name) for name in ("typed", "fields", "shelved", "touched", "problem")}
    current.update(**kept, updated_at=timezone.now())
    return render(request, "tools/wizard/aside.html", _aside(wizard, step))


@member_view(role=Role.MEMBER)
@require_POST
def draft_try(request: MemberRequest, draft_id: str, trial: str) -> HttpResponse:
    """Run the draft: once, on the tool's cases, or on its logged calls."""
    wizard, by = _wizard(request, draft_id), request.member
    draft = wizard.draft
    wizard.record("test", request.POST)
    fault = wizard.first_fault(STEPS)
    draft.save()
    if fault:
        return go_to(request, drafts.draft_url(draft, fault))

    def version() -> ToolVersion:
        return make_draft(draft.fields, by=by, tool=draft.tool, based_on=draft.based_on)

    if draft.tool and trial == "cases":
        verdicts = list(run_cases(draft.tool, version(), by=by))
        return render(request, "tools/cases/verdicts.html", {"verdicts": verdicts})
    if draft.tool and trial == "replay":
        tried = version()
        context = {"tool": draft.tool, "version": tried, "survey": survey(draft.tool, tried)}
        return render(request, "tools/replay/survey.html", context)
    response, execution = answer_console(request, draft.fields.get("input_schema") or NO_PARAMETERS, version)
    if execution:
        Draft.objects.filter(pk=draft.pk).update(last_test=execution.id)
    return response


@member_view(role=Role.MEMBER)
@require_POST
def draft_discard(request: MemberRequest, draft_id: str) -> HttpResponse:
    mine = Draft.objects.filter(member=request.member, pk=draft_id)
    name = mine.filter(tool__deleted_at=None).values_list("tool__name", flat=True).first()
    mine.delete()
    return redirect("tool_detail", name) if name and "stay" not in request.GET else redirect("tool_list")
