"""A tool that posts its arguments to the team's own endpoint."""

from hive.common import jsontext
from hive.common.jsontext import JSON
from tools.errors import CallError
from tools.kinds.base import Call, Definition, Kind, Runner, Scope, SecretUse
from tools.kinds.http.auth import AUTH_SCHEMA, secret_placeholder
from tools.kinds.http.checks import check_endpoint
from tools.kinds.http.endpoint import HEADERS_SCHEMA, URL_SCHEMA, Endpoint, describe_url
from tools.kinds.http.replies import result_of, upstream_error
from tools.outbound.signing import signature_headers


class Webhook:
    def __init__(self, definition: Definition) -> None:
        self.endpoint = Endpoint(definition)
        name = definition.config.get("signing_secret")
        self._signing = secret_placeholder(name) if name else None
        if self._signing:
            self.endpoint.placeholders["config.signing_secret"] = [self._signing]

    def __call__(self, call: Call) -> JSON:
        to = self.endpoint.url.locate(call)
        body = jsontext.dumps(call.arguments).encode()
        headers = {"Content-Type": "application/json"}
        if self._signing:
            try:
                headers |= signature_headers(to.values(self._signing), call.id, body)
            except ValueError:
                message = (
                    f"The secret {self._signing.name} starts with whsec_ but is not base64. Set it again."
                )
                raise CallError("tool_error", message, reason="unusable value") from None
        request = self.endpoint.request("POST", to, query={}, defaults=headers)
        request.body = body
        # Standard Webhooks counts a redirect as a failure, so that a signed message goes to one place only.
        reply = self.endpoint.exchange(call, request, follow_redirects=False)
        if reply.status >= 300:
            raise upstream_error(request, reply)
        return result_of(reply)


class WebhookKind(Kind):
    name = "webhook"
    label = "Webhook"
    summary = "Post the arguments as JSON to an endpoint of your own, signed if you wish."
    auth_schema = AUTH_SCHEMA
    config_schema = {
        "type": "object",
        "properties": {
            "url": URL_SCHEMA,
            "headers": HEADERS_SCHEMA,
            "signing_secret": {"type": ["string", "null"]},
        },
        "required": ["url"],
        "additionalProperties": False,
    }

    def prepare(self, definition: Definition) -> Runner:
        return Webhook(definition)

    def check(self, definition: Definition, scope: Scope) -> None:
        check_endpoint(Webhook(definition).endpoint, definition, scope)

    def secret_uses(self, definition: Definition) -> set[SecretUse]:
        return Webhook(definition).endpoint.secret_uses()

    def describe(self, definition: Definition) -> str:
        return f"POST {describe_url(definition.config['url'])}"
