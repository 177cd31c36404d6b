"""A URL with its headers and auth: what the http, webhook and mcp kinds have in common."""

import random
from collections.abc import Callable, Collection, Iterator
from urllib.parse import quote

from hive.common.jsontext import JSONObject
from tools.errors import CallError
from tools.kinds.base import Call, Definition, SecretUse
from tools.kinds.http.address import Destination, UrlTemplate
from tools.kinds.http.auth import Auth
from tools.kinds.http.replies import describe_reply, describe_request, retry_after
from tools.kinds.http.styles import PLAIN, joined, read_styles
from tools.kinds.http.values import Values, refusal
from tools.outbound.http import CONTROL_CHARACTER, EventReader, Reply, Request, send
from tools.templating import ABSENT, Placeholder, Source, Template, as_text

FIRST_BACKOFF_SECONDS = 0.2
MAX_BACKOFF_SECONDS = 10


class Endpoint:
    def __init__(self, definition: Definition) -> None:
        config, parameters = definition.config, definition.parameters
        self.styles = read_styles(config)
        self.url = UrlTemplate(config["url"], parameters, config.get("query"), self.styles)
        self.headers = _templates(config.get("headers"), parameters)
        self.cookies = _templates(config.get("cookies"), parameters)
        self.auth = Auth(definition.auth, parameters)
        self.retries = definition.retries
        in_query = [
            found
            for value in _templates(config.get("query"), parameters).values()
            for found in value.placeholders
        ]
        # Every placeholder that is sent to the tool's host, by the field that it stands in.
        self.placeholders: dict[str, list[Placeholder]] = {
            "config.query": in_query,
            "config.url": self.url.placeholders,
            **{f"config.headers.{name}": value.placeholders for name, value in self.headers.items()},
            **{f"config.cookies.{name}": value.placeholders for name, value in self.cookies.items()},
            **self.auth.placeholders,
        }

    def all_placeholders(self) -> Iterator[tuple[str, Placeholder]]:
        for_token = self.auth.tokens.placeholders if self.auth.tokens else {}
        for path, placeholders in (self.placeholders | for_token).items():
            for found in placeholders:
                yield path, found

    def secret_uses(self) -> set[SecretUse]:
        uses = _uses(self.placeholders.values(), self.url.written_host)
        if tokens := self.auth.tokens:
            sent = [*tokens.placeholders.values(), self.placeholders["auth.client_secret"]]
            uses |= _uses(sent, tokens.url.written_host)
        return uses

    def request(
        self, method: str, to: Destination, *, query: JSONObject, defaults: dict[str, str]
    ) -> Request:
        """`query` holds arguments to add to the URL. The tool's own headers replace those in `defaults`."""
        values = to.values
        headers = {name.lower(): (name, value) for name, value in defaults.items()}
        if traceparent := values.call.caller.traceparent:
            headers["traceparent"] = ("traceparent", traceparent)
        for name, template in self.headers.items():
            key = name.lower()
            if (text := self._header(template, values, _cookie if key == "cookie" else str)) is not None:
                headers[key] = (name, text)
        for name, template in self.cookies.items():
            if (text := self._header(template, values, _cookie)) is not None:
                _set(headers, "Cookie", f"{name}={text}")
        credentials = self.auth.credentials(values)
        for name, text in credentials.headers.items():
            _set(headers, name, text)
        url = self.url.render(to, query, credentials.query)
        secrets = (
            [*values.secrets.values(), credentials.token] if credentials.token else values.secrets.values()
        )
        return Request(method, url, dict(headers.values()), secrets=secrets)

    def _header(self, template: Template, values: Values, escape: Callable[[str], str]) -> str | None:
        if template.sole and ((value := values(template.sole)) is ABSENT or value is None):
            return None

        def write(found: Placeholder) -> str:
            style = self.styles.get(found.name, PLAIN)
            text = joined(values(found), style, str if found.source is Source.SECRET else escape)
            if CONTROL_CHARACTER.search(text):
                raise refusal(
                    found, "is sent in a header, so it cannot hold a line break or control character"
                )
            return text

        return template.render(write)

    def exchange(
        self,
        call: Call,
        request: Request,
        *,
        follow_redirects: bool = True,
        on_events: EventReader | None = None,
    ) -> Reply:
        """Send it, and again where that is safe and asked for. The call records the last try."""
        tries = retried = 0
        renewed = False
        while True:
            call.detail["request"] = describe_request(request)
            call.detail.pop("reply", None)
            call.metadata["tries"] = tries + 1
            reply = send(
                request,
                network=call.network,
                deadline=call.deadline,
                follow_redirects=follow_redirects,
                on_events=on_events,
            )
            tries += reply.tries
            call.metadata.update(status=reply.status, tries=tries)
            call.detail["reply"] = describe_reply(reply)
            if reply.status == 401 and self.auth.tokens and not renewed:
                renewed = True
                if self._renew_token(call, request) and not request.is_write:
                    continue
            if (reply.status != 429 and reply.status < 500) or request.is_write or retried >= self.retries:
                return reply
            wait = retry_after(reply)
            if wait is None:
                wait = min(FIRST_BACKOFF_SECONDS * 2**retried, MAX_BACKOFF_SECONDS) * random.uniform(0.5, 1)
            if wait >= call.deadline.remaining():
                return reply
            call.deadline.sleep(wait)
            retried += 1

    def _renew_token(self, call: Call, request: Request) -> bool:
        """Replace a token that was revoked early. After a write, it serves the next call."""
        rejected = request.headers["Authorization"].removeprefix("Bearer ")
        try:
            token = self.auth.token(call, rejected)
        except CallError:
            return False
        request.headers = {**request.headers, "Authorization": f"Bearer {token}"}
        request.secrets = [*request.secrets, token]
        return token != rejected


def _templates(named: JSONObject | None, parameters: Collection[str]) -> dict[str, Template]:
    return {name: Template(as_text(value), parameters) for name, value in (named or {}).items()}


def _uses(groups: Collection[list[Placeholder]], host: str) -> set[SecretUse]:
    return {
        SecretUse(found.name, host) for group in groups for found in group if found.source is Source.SECRET
    }


def _cookie(text: str) -> str:
    return quote(text, safe="!#$&'()*+/:<=>?@[]^`{|}", errors="replace")


def _set(headers: dict[str, tuple[str, str]], name: str, value: str) -> None:
    key = name.lower()
    headers[key] = (name, f"{headers[key][1]}; {value}" if key == "cookie" and key in headers else value)
