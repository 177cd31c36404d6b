"""What is refused when an endpoint is saved."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import pairwise

from hive.common.errors import Invalid
from hive.common.jsontext import JSON
from tools.errors import CallError
from tools.kinds.base import Definition, Scope
from tools.kinds.http.address import UrlTemplate
from tools.kinds.http.endpoint import Endpoint
from tools.names import SECRET_TO_BE_SET
from tools.outbound.http import CONTROL_CHARACTER, MANAGED_HEADERS, TOKEN
from tools.outbound.urls import parse_url
from tools.schemas.arguments import types_in
from tools.schemas.walking import BRANCHES
from tools.templating import Placeholder, Source, Template


def check_endpoint(endpoint: Endpoint, definition: Definition, scope: Scope) -> None:
    for path, found in endpoint.all_placeholders():
        _check_name(path, found, definition, scope)
    _check_url("config.url", endpoint.url)
    if "#" in definition.config["url"]:
        raise Invalid.field("config.url", "Nothing after a # would be sent. Write it as %23, or remove it.")
    if endpoint.auth.tokens:
        _check_url("auth.token_url", endpoint.auth.tokens.url)
    check_fixed_keys("config.url", endpoint.url.query.keys)
    for section, templates in (("headers", endpoint.headers), ("cookies", endpoint.cookies)):
        for name, template in templates.items():
            path = f"config.{section}.{name}"
            _check_header_name(path, name, is_header=section == "headers")
            if CONTROL_CHARACTER.search(template.render(str)):
                raise Invalid.field(path, f"The value of {name} holds a line break. Put it on one line.")
    if endpoint.auth.place != "query":
        _check_header_name("auth.name", endpoint.auth.name, is_header=endpoint.auth.place == "header")


def check_fixed_keys(path: str, keys: Iterable[str]) -> None:
    for key in keys:
        if Template(key, ()).placeholders:
            raise Invalid.field(path, f"The name {key} is a placeholder. Only values can be filled in.")


def _check_header_name(path: str, name: str, *, is_header: bool) -> None:
    if not TOKEN.fullmatch(name):
        raise Invalid.field(path, f"{name!r} is not a valid name. Use letters, digits and hyphens.")
    if is_header and name.lower() in MANAGED_HEADERS:
        raise Invalid.field(path, f"Hive sets the {name} header itself. Remove it.")


def _check_name(path: str, found: Placeholder, definition: Definition, scope: Scope) -> None:
    if found.source is Source.PARAMETER and path.startswith("auth."):
        raise Invalid.field(path, f"{found} is a parameter, and the model must not choose the credentials.")
    if found.source is Source.PARAMETER:
        _check_fields(path, found, definition.parameters[found.path[0]])
    if found.source is Source.VARIABLE and found.path[0] not in scope.variables:
        raise Invalid.field(
            path, f"There is no variable {found.path[0]}. An admin can add it under Variables."
        )
    if found.source is Source.AGENT and found.path[0] not in ("id", "name", "params"):
        raise Invalid.field(path, f"{found} does not exist. An agent has an id, a name and params.")
    if (
        found.source is not Source.SECRET
        or found.name in scope.secrets
        or SECRET_TO_BE_SET.fullmatch(found.name)
    ):
        return
    if path.endswith("_secret"):  # What was typed may be the credential itself, so it is not repeated.
        raise Invalid.field(path, "Give the name of a secret, such as API_TOKEN, and not its value.")
    close = get_close_matches(found.name, [*definition.parameters, *scope.secrets], n=1)
    advice = (
        f"Did you mean {close[0]}?" if close else "Declare the parameter, or name a secret in upper case."
    )
    raise Invalid.field(path, f"{found} is not a parameter or a secret. {advice}")


def _check_fields(path: str, found: Placeholder, schema: JSON) -> None:
    """A field that the parameter cannot have would be left out of every request."""
    for owner, name in pairwise(found.path):
        if not isinstance(schema, dict) or schema.keys() & {*BRANCHES, "$ref", "patternProperties"}:
            return
        fields = schema.get("properties") or {}
        is_object = "object" in (types_in(schema) or ["object"])
        if not is_object or (fields and name not in fields and not schema.get("additionalProperties")):
            advice = f"Its fields are {', '.join(fields)}." if fields else "It is not an object."
            raise Invalid.field(path, f"{found} would never be filled in: {owner} has no {name}. {advice}")
        schema = fields.get(name)


def _check_url(path: str, url: UrlTemplate) -> None:
    for found in url.in_origin:
        if found.source not in (Source.VARIABLE, Source.SECRET):
            message = f"{found} stands in the scheme, host or port, where only a variable or a secret may."
            raise Invalid.field(path, message)
    if len({found for found in url.in_origin if found.source is Source.SECRET}) > 1:
        raise Invalid.field(path, "Only one secret may stand in the scheme, host or port.")
    try:
        parse_url(url.sample_origin())
    except CallError as error:
        raise Invalid.field(path, error.message) from None
