"""The chat's model providers, with a member's token."""

from django.http import HttpResponse
from ninja import Query, Router

from agents.chat import providers
from hive.common.api import Paging, documented, json_body, json_response, list_schema, no_content, paged
from hive.common.validation import object_schema
from hive.workspaces.api_auth import ApiRequest

router = Router(tags=["Model providers"])
PROVIDER = object_schema({"name": {"type": "string"}, **providers.PROVIDER_SCHEMA["properties"]})


@router.get("/providers", **documented(returns=list_schema(PROVIDER)))
def list_providers(request: ApiRequest, paging: Query[Paging]) -> HttpResponse:
    return paged(providers.providers_of(request.auth.workspace_id), paging, providers.present_provider)


@router.put("/providers/{name}", **documented(providers.PROVIDER_SCHEMA, PROVIDER, 201, also=200))
def set_provider(request: ApiRequest, name: str) -> HttpResponse:
    """For admins. It replaces a provider of that name, and answers 201 for a new one."""
    provider, created = providers.save_provider(name, json_body(request), by=request.auth)
    return json_response(providers.present_provider(provider), 201 if created else 200)


@router.delete("/providers/{name}", **documented(status=204))
def delete_provider(request: ApiRequest, name: str) -> HttpResponse:
    providers.delete_provider(name, by=request.auth)
    return no_content()
