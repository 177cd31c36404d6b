from django.http import HttpResponse
from ninja import Query, Router, Schema

from hive.common.api import (
    Paging,
    documented,
    json_body,
    json_response,
    list_schema,
    no_content,
    paged,
    seen_revision,
)
from hive.common.errors import NotFound
from hive.common.jsontext import JSONObject, timestamp
from hive.common.validation import object_schema, text_schema
from hive.workspaces.api_auth import ApiRequest
from hive.workspaces.changes import require_role
from hive.workspaces.models import Role
from tools import saving
from tools.definitions import REPLY_FIELDS, TOOL_SCHEMA, present_tool
from tools.execution.presenting import EXECUTION_SCHEMA, execution_response, present_to_operator
from tools.grants import grant_secret
from tools.models import Tool, ToolVersion
from tools.permissions import find_tool
from tools.searching import search_tools
from tools.testing import run_test

router = Router(tags=["Tools"])
TOOL = object_schema(TOOL_SCHEMA["properties"] | REPLY_FIELDS | {"kind": {"type": "string"}})
VERSION = {"type": "integer", "minimum": 1}
TEST_SCHEMA = object_schema({"arguments": {}, "context": {"type": ["object", "null"]}, "version": VERSION})
GRANT_SCHEMA = object_schema({"secret": text_schema(64), "version": VERSION}, "secret")
RESTORE_SCHEMA = object_schema({"version": VERSION}, "version")
DUPLICATE_SCHEMA = object_schema({"name": {"type": "string"}}, "name")


class ToolFilters(Schema):
    q: str = ""
    kind: str = ""
    tag: str = ""
    namespace: str = ""
    source: str = ""


@router.get("/tools", **documented(returns=list_schema(TOOL)))
def list_tools(request: ApiRequest, filters: Query[ToolFilters], paging: Query[Paging]) -> HttpResponse:
    return paged(search_tools(request.auth, **filters.dict()), paging, present_tool)


@router.post("/tools", **documented(TOOL_SCHEMA, TOOL, 201))
def create_tool(request: ApiRequest) -> HttpResponse:
    """`parameters` is accepted for `input_schema`, and `endpoint` in place of `kind` and `config` makes a webhook."""
    return json_response(present_tool(saving.save_tool(json_body(request), by=request.auth)), 201)


@router.get("/tools/{name}", **documented(returns=TOOL))
def get_tool(request: ApiRequest, name: str, version: int | None = None) -> HttpResponse:
    tool = find_tool(name, request.auth)
    return json_response(present_tool(tool, saving.find_version(tool, version)))


@router.patch("/tools/{name}", **documented(TOOL, TOOL))
def change_tool(request: ApiRequest, name: str) -> HttpResponse:
    """Replaces the top-level fields that it names. No agent changes until it is upgraded."""
    tool, body = find_tool(name, request.auth), json_body(request)
    return json_response(
        present_tool(saving.save_tool(body, by=request.auth, tool=tool, revision=seen_revision(body)))
    )


@router.delete("/tools/{name}", **documented(status=204))
def delete_tool(request: ApiRequest, name: str) -> HttpResponse:
    saving.delete_tool(find_tool(name, request.auth), by=request.auth)
    return no_content()


@router.post("/tools/{name}/test", **documented(TEST_SCHEMA, EXECUTION_SCHEMA, also=202))
def test_tool(request: ApiRequest, name: str) -> HttpResponse:
    tool, body = find_tool(name, request.auth), json_body(request, TEST_SCHEMA)
    version = saving.find_version(tool, body.get("version"))
    execution = run_test(version, body.get("arguments"), by=request.auth, context=body.get("context"))
    return execution_response(execution, present_to_operator(execution))


def _present_version(version: ToolVersion) -> JSONObject:
    return {
        "version": version.number,
        "author": version.author and version.author.email,
        "created_at": timestamp(version.created_at),
    }


@router.get("/tools/{name}/versions", **documented(returns=list_schema({"type": "object"})))
def list_versions(request: ApiRequest, name: str, paging: Query[Paging]) -> HttpResponse:
    versions = find_tool(name, request.auth).versions.filter(number__gt=0).select_related("author")
    return paged(versions, paging, _present_version, "-number")


@router.post("/tools/{name}/restore", **documented(RESTORE_SCHEMA, TOOL))
def restore_version(request: ApiRequest, name: str) -> HttpResponse:
    """Saves an old version again as the newest."""
    tool, number = find_tool(name, request.auth), json_body(request, RESTORE_SCHEMA)["version"]
    return json_response(present_tool(saving.restore_version(tool, number, by=request.auth)))


@router.post("/tools/{name}/duplicate", **documented(DUPLICATE_SCHEMA, TOOL, 201))
def duplicate_tool(request: ApiRequest, name: str) -> HttpResponse:
    tool, new_name = find_tool(name, request.auth), json_body(request, DUPLICATE_SCHEMA)["name"]
    return json_response(present_tool(saving.duplicate_tool(tool, new_name, by=request.auth)), 201)


@router.post("/tools/{name}/grants", **documented(GRANT_SCHEMA, status=204))
def grant(request: ApiRequest, name: str) -> HttpResponse:
    """Lets the tool use a secret: for the host that it names, or for one version of its code."""
    tool, body = find_tool(name, request.auth), json_body(request, GRANT_SCHEMA)
    grant_secret(tool, saving.find_version(tool, body.get("version")), body["secret"], by=request.auth)
    return no_content()


def _present_private(tool: Tool) -> JSONObject:
    return {"name": tool.name, "author": tool.author and tool.author.email, "enabled": tool.enabled}


@router.get("/private-tools", **documented(returns=list_schema({"type": "object"})))
def list_private_tools(request: ApiRequest, paging: Query[Paging]) -> HttpResponse:
    """For admins: that other people's private tools exist, and whose they are."""
    require_role(request.auth, Role.ADMIN, "list other people's private tools")
    tools = Tool.objects.others_private(request.auth).select_related("author")
    return paged(tools, paging, _present_private)


@router.post("/private-tools/{name}/disable", **documented(status=204))
def disable_private_tool(request: ApiRequest, name: str) -> HttpResponse:
    require_role(request.auth, Role.ADMIN, "disable another person's private tool")
    tool = Tool.objects.others_private(request.auth).filter(name=name).first()
    if tool is None:
        raise NotFound(f"Nobody else has a private tool named {name[:100]}.")
    saving.set_enabled(tool, False, by=request.auth)
    return no_content()
