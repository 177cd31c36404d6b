"""What every API path shares: JSON in and out, errors, paging and documentation."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from ninja import Field, Schema

from hive.common import jsontext
from hive.common.errors import Invalid, Problem
from hive.common.jsontext import JSON, JSONObject
from hive.common.validation import check_fields, object_schema

Row = TypeVar("Row", bound=Model)

ERROR_SCHEMA = {
    "type": "object",
    "required": ["error"],
    "properties": {
        "error": object_schema(
            {"code": {"type": "string"}, "message": {"type": "string"}, "fields": {"type": "object"}},
            "code",
            "message",
        )
    },
}


def json_body(request: HttpRequest, schema: JSONObject | None = None) -> JSONObject:
    """The request's JSON object. An empty body is an empty object."""
    try:
        body = jsontext.loads(request.body or b"{}")
    except ValueError as error:
        raise Problem(f"The body is not valid JSON: {error}.") from None
    if not isinstance(body, dict):
        raise Invalid("The body must be a JSON object.")
    if schema:
        check_fields(body, schema)
    return body


def json_response(value: JSON, status: int = 200) -> HttpResponse:
    return encoded_response(jsontext.dumps(value), status)


def encoded_response(text: str, status: int = 200) -> HttpResponse:
    body = text.encode()
    return HttpResponse(body, "application/json", status, headers={"Content-Length": len(body)})


def no_content() -> HttpResponse:
    return HttpResponse(status=204)


def problem_response(problem: Problem) -> HttpResponse:
    error = {"code": problem.code, "message": problem.message} | (
        {"fields": problem.fields} if problem.fields else {}
    )
    response = json_response({"error": error}, problem.status)
    if problem.status == 401:
        response["WWW-Authenticate"] = "Bearer"
    if problem.status == 503:
        response["Retry-After"] = "1"
    return response


def bearer_token(request: HttpRequest) -> str:
    scheme, _, token = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def header(request: HttpRequest, name: str) -> str:
    """Empty if it was not sent. The web server blanks a value that is not ASCII, which must not pass for that."""
    value = request.META.get(f"HTTP_{name.upper().replace('-', '_')}")
    if value == "":
        raise Invalid(f"The {name} header is empty, or is not ASCII. In JSON, write é as \\u00e9.")
    return value or ""


class Paging(Schema):
    limit: int = Field(100, ge=1, le=1000)
    cursor: str | None = Field(None, max_length=300, description="`next` from the previous page.")


def paged(
    rows: QuerySet[Row], paging: Paging, present: Callable[[Row], JSON], order: str = "name"
) -> HttpResponse:
    """One page of `rows`. `order` names a column that is unique among them, with `-` for descending."""
    column = order.removeprefix("-")
    if paging.cursor:
        try:
            rows = rows.filter(**{f"{column}__{'gt' if column == order else 'lt'}": paging.cursor})
        except ValueError:
            raise Invalid.field("cursor", "is not one that this list gave.") from None
    page = list(rows.order_by(order)[: paging.limit + 1])
    following = str(getattr(page[-2], column)) if len(page) > paging.limit else None
    return json_response({"items": [present(row) for row in page[: paging.limit]], "next": following})


def list_schema(item: JSONObject) -> JSONObject:
    return object_schema(
        {"items": {"type": "array", "items": item}, "next": {"type": ["string", "null"]}}, "items"
    )


def documented(
    takes: JSONObject | None = None,
    returns: JSONObject | None = None,
    status: int = 200,
    *,
    also: int | None = None,
) -> dict[str, Any]:
    """A route's `response` and `openapi_extra`, from the JSON Schemas that its operation checks against.

    `also` is a second status with the same body.
    """

    def content(schema: JSONObject) -> JSONObject:
        return {"content": {"application/json": {"schema": schema}}}

    failure = {"description": "A failure", **content(ERROR_SCHEMA)}
    successes = {code: content(returns) if returns else {} for code in (status, also) if code}
    extra: JSONObject = {"responses": {**successes, "default": failure}}
    if takes:
        extra["requestBody"] = {"required": True, **content(takes)}
    return {"response": dict.fromkeys(successes), "openapi_extra": extra}


def seen_revision(body: JSONObject) -> int | None:
    check_fields(body.get("revision"), {"type": ["integer", "null"]}, "revision")
    return body.get("revision")
