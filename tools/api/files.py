from django.http import HttpResponse
from ninja import Query, Router

from hive.common.api import Paging, documented, json_response, list_schema, no_content, paged
from hive.common.jsontext import JSONObject, timestamp
from hive.workspaces.api_auth import ApiRequest
from tools import files
from tools.models import File
from tools.views.files import download

router = Router(tags=["Files"])
OBJECT = {"type": "object"}
BYTES = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
UPLOAD, DOWNLOAD = documented(returns=OBJECT, status=201, also=200), documented()
UPLOAD["openapi_extra"]["requestBody"] = DOWNLOAD["openapi_extra"]["responses"][200] = BYTES


def _present(file: File) -> JSONObject:
    return {
        "name": file.name,
        "size": file.size,
        "sha256": file.digest,
        "owner": file.owner.email,
        "agent_id": file.agent_id or None,
        "updated_at": timestamp(file.updated_at),
    }


@router.get("/files", **documented(returns=list_schema(OBJECT)))
def list_files(request: ApiRequest, paging: Query[Paging]) -> HttpResponse:
    """`agent_id` names the agent that wrote a file with File Writer."""
    return paged(
        File.objects.in_workspace(request.auth.workspace_id).select_related("owner"), paging, _present
    )


@router.put("/files/{name}", **UPLOAD)
def upload_file(request: ApiRequest, name: str) -> HttpResponse:
    """The body is the file itself. 201 for a new file, and 200 for one that is replaced."""
    file, created = files.upload_file(name, request.body, by=request.auth)
    return json_response(_present(file), 201 if created else 200)


@router.get("/files/{name}", **DOWNLOAD)
def download_file(request: ApiRequest, name: str) -> HttpResponse:
    return download(files.find_file(name, by=request.auth))


@router.delete("/files/{name}", **documented(status=204))
def delete_file(request: ApiRequest, name: str) -> HttpResponse:
    files.delete_file(name, by=request.auth)
    return no_content()
