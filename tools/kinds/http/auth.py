"""The `auth` of a definition, turned into headers and query entries."""

from collections.abc import Collection
from typing import NamedTuple

from hive.common.jsontext import JSON, JSONObject
from tools.kinds.base import Call
from tools.kinds.http.oauth import TokenSource
from tools.kinds.http.values import Values
from tools.limits import MIN_SECRET_LENGTH
from tools.outbound.urls import basic_authorization
from tools.templating import Placeholder, Source, Template

_TEXT = {"type": "string"}
_FILLED = {"type": "string", "minLength": 1}
_TYPES: dict[str, tuple[JSONObject, list[str]]] = {
    "bearer": ({"token_secret": _FILLED}, ["token_secret"]),
    "basic": ({"username": _TEXT, "password_secret": _FILLED}, ["username"]),
    "api_key": (
        {
            "key_secret": _FILLED,
            "in": {"enum": ["header", "query", "cookie"]},
            "name": _FILLED,
            "prefix": _TEXT,
        },
        ["key_secret"],
    ),
    "oauth2_client_credentials": (
        {
            "token_url": _FILLED,
            "client_id": _FILLED,
            "client_secret": _FILLED,
            "scope": _TEXT,
            "audience": _TEXT,
            "client_auth": {"enum": ["basic", "body"]},
        },
        ["token_url", "client_id", "client_secret"],
    ),
}
AUTH_FIELDS = {name: list(fields) for name, (fields, _) in _TYPES.items()}
REQUIRED_AUTH_FIELDS = {name: required for name, (_, required) in _TYPES.items()}
AUTH_SCHEMA = {
    "type": "object",
    "required": ["type"],
    "properties": {"type": {"enum": list(_TYPES)}},
    "allOf": [
        {
            "if": {"properties": {"type": {"const": name}}, "required": ["type"]},
            "then": {
                "properties": {"type": {}, **fields},
                "required": required,
                "additionalProperties": False,
            },
        }
        for name, (fields, required) in _TYPES.items()
    ],
}


def standard_auth(auth: JSON) -> JSON:
    """An API key may name its secret as a bearer token does, and its place as `"header": NAME`."""
    if not isinstance(auth, dict) or auth.get("type") != "api_key":
        return auth
    auth = dict(auth)
    if "token_secret" in auth and "key_secret" not in auth:
        auth["key_secret"] = auth.pop("token_secret")
    for place in ("header", "query"):
        if place in auth and not auth.keys() & {"in", "name"}:
            auth |= {"in": place, "name": auth.pop(place)}
    return auth


def secret_placeholder(written: str) -> Placeholder:
    """For a field that names a secret, with or without braces."""
    name = written.strip("{} \t\r\n")
    return Placeholder(name, Source.SECRET, (name,))


class Credentials(NamedTuple):
    headers: dict[str, str]
    query: dict[str, str]
    token: str = ""  # An OAuth token, which the service may reject before it is due.


class Auth:
    def __init__(self, auth: JSONObject | None, parameters: Collection[str]) -> None:
        self._auth = auth = auth or {}
        self._type = auth.get("type", "")
        self._username = Template(auth.get("username", ""), parameters)
        self.tokens = TokenSource(auth, parameters) if "token_url" in auth else None
        self.place = auth.get("in", "header")
        self.name = "Authorization" if self._type != "api_key" else auth.get("name", "X-API-Key")
        # By the field that they stand in. Each goes to the tool's host, or buys a token that does.
        self.placeholders = {"auth.username": self._username.placeholders}
        self._secret = ""
        for field, value in auth.items():
            if field.endswith("_secret"):
                found = secret_placeholder(value)
                self._secret = found.name
                self.placeholders[f"auth.{field}"] = [found]

    def token(self, call: Call, rejected: str = "") -> str:
        assert self.tokens is not None
        return self.tokens.token(call, self._secret, rejected)

    def credentials(self, values: Values) -> Credentials:
        if not self._type:
            return Credentials({}, {})
        secret = values.secret(self._secret) if self._secret else ""
        if self.tokens:
            token = self.token(values.call)
            return Credentials({self.name: f"Bearer {token}"}, {}, token)
        if self._type == "bearer":
            return Credentials({self.name: f"Bearer {secret}"}, {})
        if self._type == "basic":
            username = self._username.text(values)
            if not self._secret:  # No username holds a colon, so one secret can be the whole login.
                username, _, secret = username.partition(":")
                if len(secret) >= MIN_SECRET_LENGTH:
                    values.call.conceal(secret)
            header = basic_authorization(username, secret)
            values.call.conceal(header.removeprefix("Basic "))
            return Credentials({self.name: header}, {})
        key = self._auth.get("prefix", "") + secret
        if self.place == "query":
            return Credentials({}, {self.name: key})
        return Credentials(
            {"Cookie": f"{self.name}={key}"} if self.place == "cookie" else {self.name: key}, {}
        )
