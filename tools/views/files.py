from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, OuterRef, Subquery
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from hive.common.errors import Problem
from hive.workspaces.pages import MemberRequest, go_to, member_view
from tools.files import check_upload_size, clean_name, delete_file, find_file, upload_file
from tools.limits import MAX_UPLOAD_BYTES, MB
from tools.models import File

FILES_A_PAGE = 50


@member_view
def file_list(request: MemberRequest) -> HttpResponse:
    problems = _upload(request) if request.method == "POST" else []
    if request.method == "POST" and not problems:
        return go_to(request, request.path)
    words = request.GET.get("q", "").replace("\0", "").strip()
    files = File.objects.in_workspace(request.member.workspace_id).filter(name__icontains=words)
    attachments = File.objects.filter(pk=OuterRef("pk")).values("pk").annotate(count=Count("agents"))
    listed = files.select_related("owner").annotate(attached=Subquery(attachments.values("count")))
    page = Paginator(listed, FILES_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "rows": [(file, file.changeable_by(request.member)) for file in page],
        "words": words,
        "problems": problems,
        "max_megabytes": MAX_UPLOAD_BYTES // MB,
    }
    return render(request, "tools/files.html", context, status=422 if problems else 200)


def _upload(request: MemberRequest) -> list[str]:
    """Stores each file that it can, and says why not for the rest."""
    uploads = request.FILES.getlist("files")
    problems = [] if uploads else ["Choose a file to upload."]
    existing = File.objects.in_workspace(request.member.workspace_id)
    for upload in uploads:
        name = upload.name or ""
        try:
            check_upload_size(upload.size or 0)
            if "replace" not in request.POST and existing.filter(name=clean_name(name)).exists():
                problems.append(f"{name} is already here. To replace it, tick the box and upload it again.")
                continue
            file, created = upload_file(name, upload.read(), by=request.member)
        except Problem as problem:
            problems.append(f"{name}: {problem.fields.get('name', problem.message)}")
        else:
            messages.success(request, f"{'Uploaded' if created else 'Replaced'} {file.name}.")
    return problems


@member_view
def file_download(request: MemberRequest, name: str) -> HttpResponse:
    return download(find_file(name, by=request.member))


def download(file: File) -> HttpResponse:
    """Whatever the file holds, a browser saves it and never runs it as one of Hive's pages."""
    headers = {
        "Content-Disposition": content_disposition_header(True, file.name),
        "Content-Security-Policy": "default-src 'none'; sandbox",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "private, no-store",
    }
    return HttpResponse(bytes(file.content), content_type="application/octet-stream", headers=headers)


@require_POST
@member_view
def file_delete(request: MemberRequest, name: str) -> HttpResponse:
    delete_file(name, by=request.member)
    messages.success(request, f"Deleted {name}.")
    return go_to(request, "/settings/files")
