from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from hive.common.errors import Conflict, Forbidden, Invalid
from hive.common.jsontext import JSONObject
from hive.workspaces.models import Role
from hive.workspaces.pages import MemberRequest, add_problem, go_to, member_view
from tools.importers import jobs
from tools.importers.forms import SourceForm
from tools.importers.found import Source
from tools.importers.jobs import State
from tools.models import Import, Secret
from tools.secrets import set_secret
from tools.wizard.drafts import start_draft

MAX_SHOWN_SOURCE = 200_000  # A longer paste would make the page slow, so it is kept like a file.


@member_view(role=Role.MEMBER)
def tool_import(request: MemberRequest) -> HttpResponse:
    return _source_page(request, None)


@member_view(role=Role.MEMBER)
def import_detail(request: MemberRequest, import_id: str) -> HttpResponse:
    job = jobs.find_import(import_id, request.member)
    if request.htmx and request.method != "POST":
        if job.is_working and not job.has_stalled:
            return render(request, "tools/imports/working.html#progress", {"job": job})
        return go_to(request, request.path)
    if request.method == "POST" or "edit" in request.GET or job.state == State.FAILED or job.has_stalled:
        return _source_page(request, job)
    if job.is_working:
        return render(request, "tools/imports/working.html", {"job": job})
    return _preview_page(request, job) if job.state == State.READY else _outcome_page(request, job, {})


def _source_page(request: MemberRequest, job: Import | None) -> HttpResponse:
    earlier = jobs.source_of(job) if job else Source("")
    held = (
        (job.file_name or ("The pasted text" if len(earlier.text) > MAX_SHOWN_SOURCE else "")) if job else ""
    )
    posted = request.method == "POST"
    shown = {"text": "" if held else earlier.text, "base_url": earlier.base_url}
    form = SourceForm(
        request.POST if posted else shown if job else None,
        request.FILES if posted else None,
        earlier=earlier,
        holds_file=bool(held),
    )
    if form.is_valid() and posted:
        upload = form.cleaned_data["file"]
        name = upload.name if upload else "" if form.cleaned_data["text"].strip() else held
        return redirect("import_detail", jobs.start_import(form.source, file_name=name, by=request.member).pk)
    report = job.report if job and job.state == State.FAILED and not posted else {}
    if report:
        add_problem(form, Invalid(report["message"], report.get("fields")))
    elif job and job.has_stalled and not posted:
        form.add_error(
            None, "The import stopped before it ended. Try again: what it saved is kept, and not doubled."
        )
    form.fields[next((name for name in form.errors if name in form.fields), "text")].widget.attrs[
        "autofocus"
    ] = True
    context = {"form": form, "held": held, "blocked_host": report.get("blocked_host")}
    return render(request, "tools/imports/source.html", context, status=422 if posted else 200)


def _preview_page(request: MemberRequest, job: Import) -> HttpResponse:
    counts = job.report["counts"]
    context = {"job": job, "counts": counts, "importable": counts.get("create", 0) + counts.get("update", 0)}
    return render(request, "tools/imports/preview.html", context)


def _outcome_page(request: MemberRequest, job: Import, problems: JSONObject) -> HttpResponse:
    report = job.report
    stored = Secret.objects.filter(
        workspace_id=request.member.workspace_id, name__in=report["missing_secrets"]
    )
    missing = sorted(set(report["missing_secrets"]) - set(stored.values_list("name", flat=True)))
    secrets = [
        {"name": name, "hint": report["hints"].get(name), "error": problems.get(name)} for name in missing
    ]
    context = {
        "job": job,
        "report": report,
        "secrets": secrets,
        "saved": report["created"] + report["updated"],
    }
    return render(request, "tools/imports/outcome.html", context, status=422 if problems else 200)


def _numbers(request: MemberRequest, name: str) -> set[int]:
    return {int(text) for text in request.POST.getlist(name) if text.isdecimal() and len(text) < 6}


@member_view(role=Role.MEMBER)
@require_POST
def import_accept(request: MemberRequest, import_id: str) -> HttpResponse:
    job = jobs.find_import(import_id, request.member)
    if opened := _numbers(request, "finish"):
        return redirect(start_draft(jobs.definition_in(job, min(opened)), by=request.member))
    try:
        jobs.accept_import(job, _numbers(request, "chosen"), by=request.member)
    except (Invalid, Conflict) as problem:
        messages.error(request, problem.message)
    return redirect("import_detail", job.pk)


@member_view(role=Role.MEMBER)
@require_POST
def import_secrets(request: MemberRequest, import_id: str) -> HttpResponse:
    job = jobs.find_import(import_id, request.member)
    problems = {}
    for name in job.report.get("missing_secrets", []):
        if value := request.POST.get(f"secret-{name}", "").strip():
            try:
                set_secret(name, {"value": value}, by=request.member)
                messages.success(request, f"{name} is set.")
            except (Invalid, Forbidden) as problem:
                problems[name] = problem.message.replace("value:", "It", 1)
    return _outcome_page(request, job, problems) if problems else redirect("import_detail", job.pk)
