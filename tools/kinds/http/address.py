"""A URL template. Arguments may fill in its path and query, and never where it points."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple
from urllib.parse import parse_qsl

from hive.common.jsontext import JSONObject
from tools.kinds.base import Call, SecretUse
from tools.kinds.http.fields import Fields
from tools.kinds.http.styles import PLAIN, Style, joined
from tools.kinds.http.values import Values, refusal
from tools.outbound.urls import encode, escape_unsafe, parse_url
from tools.templating import Placeholder, Source, Template, as_text

_PARTS = re.compile(r"([^/?#]*://)?(?:([^/?#]*)@)?([^/?#]*)([^?#]*)\??([^#]*)")
TOKEN_LENGTH = 12  # A shorter query, such as v=2, is no credential, and results may mention it.


class Destination(NamedTuple):
    """Where one call goes."""

    values: Values
    base: str  # The origin, with any path that a variable or secret brought along.
    query: str  # The query that it brought along.


class UrlTemplate:
    def __init__(
        self,
        url: str,
        parameters: Collection[str],
        query: JSONObject | None = None,
        styles: Mapping[str, Style] | None = None,
    ) -> None:
        parts = _PARTS.match(url.strip())
        assert parts is not None  # Every part of the pattern is optional.
        scheme, login, host, path, written_query = (part or "" for part in parts.groups())
        self._styles = styles or {}
        self._scheme = Template(scheme, parameters)
        self._login = Template(login and f"{login}@", parameters)
        self._host = Template(host, parameters)
        self._path = Template(path, parameters, escape_unsafe)
        self.query = Fields(written_query, query or {}, parameters, self._styles)
        self.written_host = "".join(
            part.lower() if isinstance(part, str) else str(part) for part in self._host.parts
        )
        self.in_origin = self._scheme.placeholders + self._host.placeholders
        self.placeholders = (
            self.in_origin + self._login.placeholders + self._path.placeholders + self.query.placeholders
        )
        self._secret = next((found for found in self.in_origin if found.source is Source.SECRET), None)
        self._fixed_origin = None if self.in_origin else scheme + host

    def sample_origin(self) -> str:
        """The origin with stand-ins for its placeholders, to check its fixed text."""
        scheme = self._scheme.render(lambda _: "https")
        whole = not scheme and self._host.parts and isinstance(self._host.parts[0], Placeholder)
        return ("https://" if whole else scheme) + self._host.render(lambda _: "1")

    def locate(self, call: Call) -> Destination:
        values = Values(call, self.written_host)
        if self._secret:
            name = self._secret.name

            def host_given(value: str) -> str:
                values.secrets[name] = value
                return parse_url(self._origin(values)).origin.authority

            values.secrets[name] = call.secret(SecretUse(name, self.written_host), host_given)
        origin = self._fixed_origin or self._origin(values)
        target = parse_url(origin)
        values.host = target.origin.authority
        if self._login.parts:
            origin = self._origin(values, self._login.render(lambda found: encode(as_text(values(found)))))
            target = parse_url(origin)
        if target.authorization:
            call.conceal(target.authorization.removeprefix("Basic "))
        base, _, query = origin.partition("#")[0].partition("?")
        if self._secret and (trimmed := base.rstrip("/")) != origin:
            # The secret is taken apart here, so it will not be found whole in the request.
            call.conceal(trimmed)
            if len(query) >= TOKEN_LENGTH:
                call.conceal(query)
        return Destination(values, base.rstrip("/") if self._path.parts else base, query)

    def _origin(self, values: Values, login: str = "") -> str:
        return (self._scheme.text(values) + login + self._host.text(values)).strip()

    def render(self, to: Destination, extra: JSONObject, credentials: Mapping[str, str]) -> str:
        """`extra` holds the arguments that join the query, and `credentials` the entries that `auth` adds."""
        url = to.base + self._path.render(lambda found: self._segment(found, to.values))
        reserved = (
            [*credentials, *dict(parse_qsl(to.query, keep_blank_values=True))] if to.query else credentials
        )
        entries = [to.query] if to.query else []
        entries += self.query.encoded(to.values, extra, reserved)
        entries += [f"{encode(name)}={encode(value)}" for name, value in credentials.items()]
        return f"{url}?{'&'.join(entries)}" if entries else url

    def _segment(self, found: Placeholder, values: Values) -> str:
        text = joined(values(found), self._styles.get(found.name, PLAIN), encode)
        if text in ("", ".", ".."):
            raise refusal(found, 'is part of the path, so it cannot be missing, empty, "." or ".."')
        return text
