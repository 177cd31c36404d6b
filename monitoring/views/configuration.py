from django.http import HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from hive.common.errors import Problem
from hive.workspaces.pages import MemberRequest, member_view
from monitoring.configuration.applying import apply_configuration
from monitoring.configuration.exporting import export_configuration
from tools.importers.documents import as_source
from tools.limits import MAX_UPLOAD_BYTES

SHOWN_CHANGES = 200


@member_view
def configuration(request: MemberRequest) -> HttpResponse:
    """A file is previewed first. Apply then sends the text that was previewed, not what the box holds now."""
    context: dict[str, object] = {}
    status = 200
    if request.method == "POST":
        upload, dry_run = request.FILES.get("file"), "previewed" not in request.POST
        try:
            typed = request.POST.get("source" if dry_run else "previewed", "")
            context["source"] = source = as_source(upload.read(MAX_UPLOAD_BYTES + 1) if upload else typed)
            report = apply_configuration(source, by=request.member, dry_run=dry_run)
        except Problem as problem:
            context["problem"], status = problem.message, 422
        else:
            hidden = max(0, len(report.changes) - SHOWN_CHANGES)
            context |= {"report": report, "changes": report.changes[:SHOWN_CHANGES], "hidden": hidden}
    return render(request, "monitoring/configuration.html", context, status=status)


@member_view
def configuration_export(request: MemberRequest) -> HttpResponse:
    disposition = content_disposition_header(True, f"hive-{request.member.workspace.slug}.yaml")
    text, _ = export_configuration(by=request.member)
    return HttpResponse(text, "application/yaml; charset=utf-8", headers={"Content-Disposition": disposition})
