from django.http import HttpResponse
from ninja import Query, Router

from hive.common.api import Paging, documented, json_body, json_response, list_schema, no_content, paged
from hive.common.jsontext import JSONObject, timestamp
from hive.workspaces.api_auth import ApiRequest
from tools import secrets
from tools.models import Secret, Variable
from tools.secret_users import SecretUser, users_by_secret

router = Router(tags=["Secrets and variables"])
OBJECT = {"type": "object"}


def _present_secret(secret: Secret, users: dict[str, list[SecretUser]]) -> JSONObject:
    return {
        "name": secret.name,
        "hosts": secret.hosts,
        "shared": secret.shared,
        "owner": secret.owner.email,
        "used_by": [user.name for user in users.get(secret.name, [])],
        "updated_at": timestamp(secret.updated_at),
    }


def _present_variable(variable: Variable) -> JSONObject:
    return {"name": variable.name, "value": variable.value}


@router.get("/secrets", **documented(returns=list_schema(OBJECT)))
def list_secrets(request: ApiRequest, paging: Query[Paging]) -> HttpResponse:
    """Values never come back."""
    rows = (
        Secret.objects.filter(workspace_id=request.auth.workspace_id).select_related("owner").defer("value")
    )
    users = users_by_secret(request.auth)
    return paged(rows, paging, lambda secret: _present_secret(secret, users))


@router.put("/secrets/{name}", **documented(secrets.SECRET_SCHEMA, OBJECT, 201, also=200))
def set_secret(request: ApiRequest, name: str) -> HttpResponse:
    """201 for a new secret, and 200 for a change. Fields that are left out stay as they are."""
    secret, created = secrets.set_secret(name, json_body(request), by=request.auth)
    return json_response(_present_secret(secret, users_by_secret(request.auth)), 201 if created else 200)


@router.delete("/secrets/{name}", **documented(status=204))
def delete_secret(request: ApiRequest, name: str) -> HttpResponse:
    secrets.delete_secret(name, by=request.auth)
    return no_content()


@router.get("/variables", **documented(returns=list_schema(OBJECT)))
def list_variables(request: ApiRequest, paging: Query[Paging]) -> HttpResponse:
    return paged(Variable.objects.filter(workspace_id=request.auth.workspace_id), paging, _present_variable)


@router.put("/variables/{name}", **documented(secrets.VARIABLE_SCHEMA, OBJECT, 201, also=200))
def set_variable(request: ApiRequest, name: str) -> HttpResponse:
    """201 for a new variable, and 200 for a change."""
    value = json_body(request, secrets.VARIABLE_SCHEMA)["value"]
    variable, created = secrets.set_variable(name, value, by=request.auth)
    return json_response(_present_variable(variable), 201 if created else 200)


@router.delete("/variables/{name}", **documented(status=204))
def delete_variable(request: ApiRequest, name: str) -> HttpResponse:
    secrets.delete_variable(name, by=request.auth)
    return no_content()
