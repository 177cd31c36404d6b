from django.http import HttpResponse
from ninja import Router

from hive.common.api import documented, json_response
from hive.workspaces.api_auth import ApiRequest
from monitoring.configuration.applying import apply_configuration
from monitoring.configuration.exporting import export_configuration

router = Router(tags=["Configuration"])
YAML = {"content": {"application/yaml": {"schema": {"type": "object"}}}}
EXPORT, APPLY = documented(), documented(returns={"type": "object"})
EXPORT["openapi_extra"]["responses"][200] = APPLY["openapi_extra"]["requestBody"] = YAML


@router.get("/configuration", **EXPORT)
def export(request: ApiRequest) -> HttpResponse:
    """The tools, cases, agents, alert rules, model providers and variables that you see. Secrets by name only."""
    return HttpResponse(export_configuration(by=request.auth)[0], "application/yaml; charset=utf-8")


@router.post("/configuration", **APPLY)
def apply(request: ApiRequest, dry_run: bool = False) -> HttpResponse:
    """The body is the file, as YAML or JSON. All of it is applied, or none."""
    return json_response(apply_configuration(request.body, by=request.auth, dry_run=dry_run).as_json())
