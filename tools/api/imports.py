from dataclasses import asdict

from django.http import HttpResponse
from ninja import Router

from hive.common.api import documented, json_body, json_response
from hive.common.validation import object_schema, text_schema
from hive.workspaces.api_auth import ApiRequest
from tools.importers.found import Source

router = Router(tags=["Tools"])
NAMES = {"type": "array", "items": {"type": "string"}}
TAKES = object_schema(
    {
        "source": {
            "type": "string",
            "description": "An OpenAPI document, curl commands, definitions, or the URL of a document or MCP server.",
        },
        "base_url": text_schema(2000)
        | {"type": ["string", "null"], "description": "Replaces the source's server."},
        "token": text_schema(16_384) | {"description": "A bearer token, for a source that is a URL."},
    },
    "source",
)
RETURNS = object_schema(
    {
        "created": NAMES,
        "updated": NAMES,
        "unchanged": NAMES,
        "skipped": {
            "type": "array",
            "items": object_schema({"name": {"type": "string"}, "reason": {"type": "string"}}),
        },
        "missing_secrets": NAMES,
    },
    "created",
    "skipped",
)


@router.post("/imports", **documented(TAKES, RETURNS, 201))
def create_import(request: ApiRequest) -> HttpResponse:
    """Tools that an earlier import of the same source made get a new version, if they changed."""
    from tools.importers.applying import import_tools

    body = json_body(request, TAKES)
    source = Source(body["source"], body.get("base_url") or "", body.get("token", ""))
    return json_response(asdict(import_tools(source, by=request.auth)), 201)
