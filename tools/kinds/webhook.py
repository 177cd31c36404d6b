"""A tool that posts its arguments to the team's own endpoint."""

from django import forms

from hive.common import jsontext
from hive.common.jsontext import JSON
from tools.errors import CallError
from tools.kinds.base import Call, Definition, Runner
from tools.kinds.http.auth import secret_placeholder
from tools.kinds.http.endpoint import Endpoint
from tools.kinds.http.forms import EndpointForm, secret_field
from tools.kinds.http.kind import HEADERS_SCHEMA, URL_SCHEMA, EndpointKind, describe_url
from tools.kinds.http.replies import result_of, upstream_error
from tools.outbound.signing import signature_headers
from tools.widgets import mono_input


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


class WebhookForm(EndpointForm):
    template_name = "tools/kinds/webhook.html"
    config_fields = ("url", "headers", "signing_secret")

    url = forms.CharField(
        label="URL",
        help_text="Hive posts the arguments here as JSON, and the reply is the result.",
        widget=mono_input("https://internal.example.com/hooks/lifetime-value"),
    )
    signing_secret = secret_field(
        "Signing secret",
        "WEBHOOK_SIGNING_SECRET",
        "Optional. The name of a secret with which to sign each request, in the Standard Webhooks format.",
    )


class WebhookKind(EndpointKind):
    name = "webhook"
    label = "Webhook"
    summary = "Post the arguments as JSON to an endpoint of your own, signed if you wish."
    form = WebhookForm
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

    def endpoint(self, definition: Definition) -> Endpoint:
        return Webhook(definition).endpoint

    def describe(self, definition: Definition) -> str:
        return f"POST {describe_url(definition.config['url'])}"
