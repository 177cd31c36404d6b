"""From an operation's security schemes to `auth` and named secrets."""

import re
from urllib.parse import urljoin

from hive.common.jsontext import JSON, JSONObject
from tools.importers.found import Unsupported
from tools.importers.openapi.references import mapping, sequence, words
from tools.importers.secrets import SecretNames
from tools.kinds.http.address import UrlTemplate
from tools.outbound.urls import escape_unsafe
from tools.templating import literal, placeholder

# Some documents declare the credential as an ordinary parameter, which the model must not be asked for.
_CREDENTIAL_HEADER = re.compile(
    r"authorization|(x[-_])?(api[-_]?key|(auth|access|api)[-_]?token)", re.IGNORECASE
)
_CREDENTIAL_QUERY = re.compile(r"api[-_]?key|access_token", re.IGNORECASE)
_DESCRIBED_AS_CREDENTIAL = re.compile(r"auth(entication|orization)? token", re.IGNORECASE)


class Security:
    def __init__(
        self, requirements: JSON, schemes: JSONObject, prefix: str, server: str, names: SecretNames
    ) -> None:
        self._prefix, self._server, self._names = prefix, server, names
        self.auth: JSONObject | None = None
        # Templates for the credentials that `auth` does not cover, by place and name.
        self.entries: dict[tuple[str, str], str] = {}
        listed = [mapping(choice) for choice in sequence(requirements)]
        self.undefined = sorted({name for choice in listed for name in choice if name not in schemes})
        choices = [{name: choice[name] for name in choice if name in schemes} for choice in listed]
        usable = [c for c in choices if c and all(_is_supported(schemes[name]) for name in c)]
        if choices and not usable and {} not in choices:
            raise Unsupported(
                f"It needs the security scheme {', '.join(choices[0])[:200]}, of a type that Hive cannot send, "
                "such as digest or mutual TLS."
            )
        for name, scopes in sorted(
            (usable or [{}])[0].items(), key=lambda item: schemes[item[0]]["type"] == "apiKey"
        ):
            self._add(name, schemes[name], scopes)

    def _secret(self, what: str, hint: str = "") -> str:
        wish = what if what.lower().startswith(self._prefix) else f"{self._prefix}_{what}"
        return self._names.name(wish, UrlTemplate(self._server, ()).written_host, hint=hint)

    def _add(self, title: str, scheme: JSONObject, scopes: JSON) -> None:
        flow = mapping(mapping(scheme.get("flows")).get("clientCredentials"))
        if scheme["type"] == "apiKey":
            place, name = scheme["in"], words(scheme["name"])
            whole = "The whole value of the Authorization header, with any word such as Bearer."
            secret = self._secret(
                title, whole if name.lower() == "authorization" else words(scheme.get("description"), 200)
            )
            if self.auth:
                self.entries[place, name] = placeholder(secret)
            else:
                self.auth = {"type": "api_key", "in": place, "name": name, "key_secret": secret}
        elif self.auth:
            return  # Every other scheme needs the Authorization header, and there is only one.
        elif words(scheme.get("scheme")).lower() == "basic":
            self.auth = {
                "type": "basic",
                "username": placeholder(self._secret("login", "As username:password.")),
            }
        elif words(flow.get("tokenUrl")):
            self.auth = {
                "type": "oauth2_client_credentials",
                "token_url": self._token_url(words(flow["tokenUrl"])),
                "client_id": placeholder(self._secret("client_id")),
                "client_secret": self._secret("client_secret"),
            }
            if scope := " ".join(map(words, sequence(scopes))):
                self.auth["scope"] = literal(scope)
        else:
            self.auth = {"type": "bearer", "token_secret": self._secret("token", "Sent as a bearer token.")}

    def _token_url(self, written: str) -> str:
        written = escape_unsafe(written)
        if "://" in written:
            return written
        return (
            urljoin(f"{self._server}/", written)
            if "://" in self._server
            else f"{self._server}/{written.lstrip('/')}"
        )

    def takes_over(self, place: str, name: str, description: str, required: JSON) -> bool:
        """Whether a parameter is a credential. If the request needs it, a secret now fills it in."""
        auth = self.auth or {}
        covered = (auth.get("in", "header"), auth.get("name", "Authorization").lower())
        if (auth and covered == (place, name.lower())) or (place, name) in self.entries:
            return True
        pattern = _CREDENTIAL_HEADER if place == "header" else _CREDENTIAL_QUERY
        if not (pattern.fullmatch(name) or _is_token(name, description)):
            return False
        if required is True or not auth:
            self.entries[place, name] = placeholder(self._secret(name))
        return True

    def in_body(self, name: str, description: str) -> str:
        """The template for a body field that is the caller's own token, or else nothing."""
        return placeholder(self._secret(name)) if _is_token(name, description) else ""


def _is_token(name: str, description: str) -> bool:
    return name == "token" and bool(_DESCRIBED_AS_CREDENTIAL.match(description))


def _is_supported(scheme: JSONObject) -> bool:
    if scheme.get("type") == "apiKey":
        return scheme.get("in") in ("header", "query", "cookie") and bool(words(scheme.get("name")))
    if scheme.get("type") == "http":
        return words(scheme.get("scheme")).lower() in ("basic", "bearer")
    return scheme.get("type") in ("oauth2", "openIdConnect")
