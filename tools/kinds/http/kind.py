import re

from hive.common.errors import Invalid
from hive.common.jsontext import JSONObject
from tools.kinds.base import Definition, Hints, Kind, Runner, Scope, SecretUse
from tools.kinds.http.auth import AUTH_SCHEMA, standard_auth
from tools.kinds.http.bodies import CONTENT_TYPES
from tools.kinds.http.call import HttpCall
from tools.kinds.http.checks import check_endpoint, check_fixed_keys
from tools.kinds.http.endpoint import Endpoint
from tools.kinds.http.forms import METHODS, HttpForm
from tools.kinds.http.styles import STYLE_NAMES
from tools.outbound.messages import READ_METHODS
from tools.templating import keys_in

URL_SCHEMA = {"type": "string", "minLength": 1, "maxLength": 8000}
HEADERS_SCHEMA = {
    "type": ["object", "null"],
    "additionalProperties": {"type": ["string", "number", "boolean"]},
}
_STYLE_SCHEMA = {
    "type": "object",
    "properties": {
        "style": {"enum": STYLE_NAMES},
        "explode": {"type": "boolean"},
        "name": {"type": "string"},
    },
    "required": ["style"],
    "additionalProperties": False,
}


def describe_url(url: str) -> str:
    """The host and path. A login or a query may hold a credential that was typed in."""
    return re.sub(r"^[^/?#]*://([^/?#]*@)?", "", url).partition("?")[0]


class EndpointKind(Kind):
    """A kind that sends requests to a URL, with headers and auth."""

    auth_schema = AUTH_SCHEMA

    def endpoint(self, definition: Definition) -> Endpoint:
        return Endpoint(definition)

    def complete(self, fields: JSONObject) -> JSONObject:
        config = fields.get("config")
        if not isinstance(config, dict):
            return fields
        tidied = {key: config[key].strip() for key in ("method", "url") if isinstance(config.get(key), str)}
        if "method" in tidied:
            tidied["method"] = tidied["method"].upper()
        return {**fields, "config": config | tidied, "auth": standard_auth(fields.get("auth"))}

    def check(self, definition: Definition, scope: Scope) -> None:
        check_endpoint(self.endpoint(definition), definition, scope)

    def secret_uses(self, definition: Definition) -> set[SecretUse]:
        return self.endpoint(definition).secret_uses()


class HttpKind(EndpointKind):
    name = "http"
    label = "HTTP Request"
    summary = "Call any HTTP API, with arguments placed in its URL, headers or body."
    form = HttpForm
    config_schema = {
        "type": "object",
        "properties": {
            "method": {"enum": METHODS},
            "url": URL_SCHEMA,
            "headers": HEADERS_SCHEMA,
            "cookies": HEADERS_SCHEMA,
            "query": {"type": ["object", "null"]},
            "body": {},
            "body_format": {"enum": list(CONTENT_TYPES)},
            "styles": {"type": "object", "additionalProperties": _STYLE_SCHEMA},
            "select": {"type": ["string", "null"], "maxLength": 2000},
        },
        "required": ["url"],
        "additionalProperties": False,
    }

    def prepare(self, definition: Definition) -> Runner:
        return HttpCall(definition)

    def check(self, definition: Definition, scope: Scope) -> None:
        try:
            tool = HttpCall(definition)
        except ValueError as error:
            raise Invalid.field("config.body", str(error)) from None
        check_endpoint(tool.endpoint, definition, scope)
        check_fixed_keys("config.body", keys_in(tool.body.data))
        _check_unused(tool)
        if definition.config.get("select"):
            _check_select(definition.config["select"])

    def endpoint(self, definition: Definition) -> Endpoint:
        return HttpCall(definition).endpoint

    def hints(self, definition: Definition) -> Hints:
        method = definition.config.get("method", "GET")
        return Hints(read_only=method in READ_METHODS, destructive=method in ("PUT", "PATCH", "DELETE"))

    def describe(self, definition: Definition) -> str:
        return f"{definition.config.get('method', 'GET')} {describe_url(definition.config['url'])}"


def _check_unused(tool: HttpCall) -> None:
    if tool.spare_to_query:
        auth = tool.endpoint.auth
        taken = tool.endpoint.url.query.keys | ({auth.name} if auth.place == "query" else set())
        if clash := next((name for name in tool.unused if name in taken), None):
            message = (
                f"The query already sets {clash}. Write {clash}={{{{{clash}}}}}, or remove the parameter."
            )
            raise Invalid.field("config.url", message)
    elif tool.unused and not tool.body.takes_arguments:
        name = tool.unused[0]
        message = f"The parameter {name} would not be sent. Use {{{{{name}}}}} in the request, or remove it."
        raise Invalid.field("config.body", message)


def _check_select(expression: str) -> None:
    import jmespath

    try:
        jmespath.compile(expression)
    except (ValueError, RecursionError) as error:
        cause = str(error).partition("\n")[0].removesuffix(", for expression:").rstrip(":")
        raise Invalid.field(
            "config.select", f"This is not valid JMESPath, such as data[].name. {cause}."
        ) from None
