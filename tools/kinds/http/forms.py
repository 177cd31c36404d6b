"""The wizard's Endpoint step. What it has no field for, such as `styles`, passes through untouched."""

import re
from typing import ClassVar

from django import forms

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from tools.kinds.base import KindForm
from tools.kinds.http.auth import AUTH_FIELDS, REQUIRED_AUTH_FIELDS
from tools.kinds.http.bodies import body_format
from tools.kinds.http.rows import RowsField, keeping_types
from tools.templating import parse_typed_json, placeholder
from tools.widgets import MONO, mono_input

METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"]
AUTH_DEFAULTS = {"in": "header", "client_auth": "basic"}


def _text(label: str, example: str = "", help_text: str = "") -> forms.CharField:
    return forms.CharField(label=label, required=False, help_text=help_text, widget=mono_input(example))


def secret_field(
    label: str, example: str, help_text: str = "The name of a secret, not its value."
) -> forms.CharField:
    widget = mono_input(example, list="secret-names")
    return forms.CharField(label=label, required=False, help_text=help_text, widget=widget)


def _choice(label: str, choices: dict[str, str]) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=list(choices.items()), required=False)


class EndpointForm(KindForm):
    config_fields: ClassVar[tuple[str, ...]]

    headers = RowsField(noun="header", example=("Authorization", "Bearer {{API_KEY}}"))
    auth_type = _choice(
        "Authentication",
        {
            "": "None, or in the headers",
            "bearer": "Bearer token",
            "basic": "Basic",
            "api_key": "API key",
            "oauth2_client_credentials": "OAuth2 client credentials",
        },
    )
    auth_token_secret = secret_field("Token secret", "API_TOKEN")
    auth_username = _text(
        "Username", help_text="Text, or {{NAME}} for a secret, which may hold username:password."
    )
    auth_password_secret = secret_field("Password secret", "API_PASSWORD")
    auth_key_secret = secret_field("Key secret", "API_KEY")
    auth_in = _choice("Sent in", {"header": "A header", "query": "The query", "cookie": "A cookie"})
    auth_name = _text("Sent as", "X-API-Key")
    auth_prefix = forms.CharField(label="Prefix", required=False, strip=False, widget=mono_input("None"))
    auth_token_url = _text("Token URL", "https://login.example.com/oauth/token")
    auth_client_id = _text("Client id")
    auth_client_secret = secret_field("Client secret", "CLIENT_SECRET")
    auth_scope = _text("Scope", help_text="Optional. Separate several with spaces.")
    auth_audience = _text("Audience", help_text="Optional.")
    auth_client_auth = _choice("Client credentials go in", {"basic": "A Basic header", "body": "The body"})

    @property
    def config(self) -> JSONObject:
        return self.draft.get("config") or {}

    @property
    def secret_names(self) -> list[str]:
        return sorted(self.scope.secrets)

    def initial_values(self) -> JSONObject:
        auth = AUTH_DEFAULTS | (self.draft.get("auth") or {})
        return self.config | {f"auth_{name}": value for name, value in auth.items()}

    def clean(self) -> JSONObject:
        for name in REQUIRED_AUTH_FIELDS.get(self.cleaned_data.get("auth_type", ""), []):
            if name != "username" and not self.cleaned_data.get(f"auth_{name}"):
                self.add_error(f"auth_{name}", "Fill this in, or choose another kind of authentication.")
        return self.cleaned_data

    def definition_fields(self) -> JSONObject:
        config = dict(self.config)
        for name in self.config_fields:
            value = self.cleaned_data[name]
            if isinstance(self.fields[name], RowsField):
                value = keeping_types(value, config.get(name))
            if value not in ("", None) and (value != {} or name == "body"):
                config[name] = value
            elif config.get(name) or name == "body":
                config.pop(name, None)
        return {"config": config, "auth": self._auth()}

    def _auth(self) -> JSONObject | None:
        auth_type, before = self.cleaned_data["auth_type"], self.draft.get("auth") or {}
        if not auth_type:
            return None
        auth = {"type": auth_type}
        for name in AUTH_FIELDS[auth_type]:
            value = self.cleaned_data[f"auth_{name}"]
            said = value and (value != AUTH_DEFAULTS.get(name) or name in before)
            if said or name in REQUIRED_AUTH_FIELDS[auth_type]:
                auth[name] = value
        return before if auth == before else auth  # The order of its keys alone makes no new version.

    def field_for(self, path: str) -> str | None:
        if path.startswith("auth"):
            name = path.replace(".", "_")
            return name if name in self.fields else "auth_type"
        return super().field_for(path)


class HttpForm(EndpointForm):
    template_name = "tools/kinds/http.html"
    config_fields = ("method", "url", "query", "headers", "cookies", "body", "select")

    method = forms.ChoiceField(choices=[(method, method) for method in METHODS])
    url = forms.CharField(label="URL", widget=mono_input("https://api.example.com/v1/quote/{{symbol}}"))
    query = RowsField(noun="query entry", example=("q", "{{query}}"), repeats=True)
    cookies = RowsField(noun="cookie", example=("session", "{{SESSION}}"))
    body_format = _choice(
        "Body format",
        {
            "json": "JSON",
            "form": "Form",
            "multipart": "Multipart",
            "text": "Text",
            "binary": "Binary, from base64",
        },
    )
    body = forms.CharField(
        required=False,
        strip=False,
        help_text="Leave it empty to send the parameters that are used nowhere else.",
        widget=forms.Textarea({**MONO, "rows": 6, "placeholder": '{"title": "{{title}}", "tags": {{tags}}}'}),
    )
    select = _text(
        "Select", "data[].{id: id, name: name}", "A JMESPath expression that trims the reply for the model."
    )
    retries = forms.IntegerField(
        required=False,
        min_value=0,
        help_text="Further tries of a GET or HEAD after a 429 or 5xx. A write is never sent twice.",
    )

    @property
    def parameters(self) -> JSONObject:
        return (self.draft.get("input_schema") or {}).get("properties") or {}

    @property
    def parameter_placeholders(self) -> list[str]:
        return [placeholder(name) for name in self.parameters]

    @property
    def has_extras(self) -> bool:
        return any(
            self[name].errors or self[name].value() not in (None, "", "0", 0, [], {})
            for name in ("select", "retries", "cookies")
        )

    def initial_values(self) -> JSONObject:
        shown = {"body": self._body_text(), "body_format": body_format(self.config)}
        return {"method": "GET", "retries": self.draft.get("retries", 0)} | super().initial_values() | shown

    def _body_text(self) -> str:
        body = self.config.get("body")
        if body is None:
            return ""
        if isinstance(body, str) and (
            body_format(self.config) != "json" or body.lstrip().startswith(("{", "["))
        ):
            return body
        text = jsontext.pretty(body)
        for name, schema in self.parameters.items():
            if isinstance(schema, dict) and schema.get("type", "string") != "string":
                text = re.sub(rf'(?<!\\)"({re.escape(placeholder(name))})"(?!:)', r"\1", text)
        return text

    def clean_body(self) -> JSON:
        text = self.cleaned_data["body"].replace("\r\n", "\n")
        chosen = self.cleaned_data.get("body_format") or "json"
        if text == self._body_text().replace("\r\n", "\n") and chosen == body_format(self.config):
            return self.config.get("body")
        if not text.strip():
            return None
        if chosen in ("text", "binary") or (chosen == "form" and not text.lstrip().startswith("{")):
            return text
        try:
            return parse_typed_json(text)
        except ValueError as error:
            raise forms.ValidationError(f"This is not valid JSON: {error}.") from None

    def definition_fields(self) -> JSONObject:
        fields = super().definition_fields()
        if "method" not in self.config and fields["config"] == self.config | {"method": "GET"}:
            # Spelling out the default is no change.
            del fields["config"]["method"]
        chosen = self.cleaned_data["body_format"] or "json"
        if chosen != body_format(fields["config"]):
            fields["config"]["body_format"] = chosen
        return fields | {"retries": self.cleaned_data["retries"] or 0}
