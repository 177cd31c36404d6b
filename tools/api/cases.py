from django.http import HttpResponse
from ninja import Query, Router

from hive.common.api import Paging, documented, json_body, json_response, list_schema, no_content, paged
from hive.common.jsontext import JSONObject
from hive.common.validation import object_schema
from hive.workspaces.api_auth import ApiRequest
from tools import cases, verdicts
from tools.api.tools import VERSION
from tools.models import Case
from tools.permissions import find_tool, require_use
from tools.saving import find_version

router = Router(tags=["Cases"])
CHANGE = object_schema(cases.CASE_SCHEMA["properties"])
CASE = object_schema(
    CHANGE["properties"] | {"id": {"type": "integer"}, "last_run": {"type": ["object", "null"]}}
)
RUN_SCHEMA = object_schema({"version": VERSION})
VERDICTS = object_schema(
    {"passed": {"type": "boolean"}, "items": {"type": "array", "items": {"type": "object"}}}
)


def _present(case: Case) -> JSONObject:
    return {"id": case.pk, **cases.case_fields(case), "last_run": case.last_run}


@router.get("/tools/{name}/cases", **documented(returns=list_schema(CASE)))
def list_cases(request: ApiRequest, name: str, paging: Query[Paging]) -> HttpResponse:
    return paged(find_tool(name, request.auth).cases.all(), paging, _present, "id")


@router.post("/tools/{name}/cases", **documented(cases.CASE_SCHEMA, CASE, 201))
def create_case(request: ApiRequest, name: str) -> HttpResponse:
    tool = find_tool(name, request.auth)
    return json_response(_present(cases.save_case(tool, json_body(request), by=request.auth)), 201)


@router.post("/tools/{name}/cases/run", **documented(RUN_SCHEMA, VERDICTS))
def run_cases(request: ApiRequest, name: str) -> HttpResponse:
    """Runs every case, in order, on the newest version or the one named."""
    tool, body = find_tool(name, request.auth), json_body(request, RUN_SCHEMA)
    require_use(request.auth, tool)
    ran = list(verdicts.run_cases(tool, find_version(tool, body.get("version")), by=request.auth))
    return json_response({"passed": all(each.passed for each in ran), "items": list(map(vars, ran))})


@router.patch("/tools/{name}/cases/{case_id}", **documented(CHANGE, CASE))
def change_case(request: ApiRequest, name: str, case_id: int) -> HttpResponse:
    tool = find_tool(name, request.auth)
    case = cases.save_case(tool, json_body(request), by=request.auth, case=cases.find_case(tool, case_id))
    return json_response(_present(case))


@router.delete("/tools/{name}/cases/{case_id}", **documented(status=204))
def delete_case(request: ApiRequest, name: str, case_id: int) -> HttpResponse:
    cases.delete_case(cases.find_case(find_tool(name, request.auth), case_id), by=request.auth)
    return no_content()
