"""OAuth2 client credentials. Each process keeps its tokens in memory, and nowhere else."""

import threading
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import urlencode

from hive.common import jsontext
from hive.common.ids import digest
from hive.common.jsontext import JSONObject
from tools.errors import CallError
from tools.kinds.base import Call
from tools.kinds.http.address import UrlTemplate
from tools.kinds.http.bodies import FORM
from tools.kinds.http.replies import error_code
from tools.outbound.http import Request, send
from tools.outbound.urls import basic_authorization, encode
from tools.templating import Template

DEFAULT_LIFETIME_SECONDS = 300  # For a server that does not say.
RENEWAL_MARGIN_SECONDS = 60
LOCK_POLL_SECONDS = 0.05


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    token: str = ""
    renew_at: float = 0.0


_slots_lock = threading.Lock()


@lru_cache(maxsize=2048)
def _slot(workspace_id: int, request_digest: str) -> _Slot:
    """Tools that would ask for the same token share it, and a changed secret asks anew."""
    return _Slot()


class TokenSource:
    def __init__(self, auth: JSONObject, parameters: Collection[str]) -> None:
        self.url = UrlTemplate(auth["token_url"], parameters)
        self._in_body = auth.get("client_auth") == "body"
        self._fields = {
            name: Template(auth[name], parameters)
            for name in ("client_id", "scope", "audience")
            if auth.get(name)
        }
        self.placeholders = {
            "auth.token_url": self.url.placeholders,
            **{f"auth.{name}": template.placeholders for name, template in self._fields.items()},
        }

    def token(self, call: Call, secret_name: str, rejected: str = "") -> str:
        """`rejected` is a token that the service has just turned down."""
        request = self._request(call, secret_name)
        with _slots_lock:
            slot = _slot(call.caller.workspace_id, digest(repr((request.url, request.headers, request.body))))
        # Calls that arrive together wait for one token, each no longer than its own deadline.
        while not slot.lock.acquire(timeout=LOCK_POLL_SECONDS):
            call.deadline.check()
        try:
            if slot.token == rejected or time.monotonic() >= slot.renew_at:
                slot.token, lifetime = _fetch(call, request)
                slot.renew_at = time.monotonic() + lifetime - min(RENEWAL_MARGIN_SECONDS, lifetime / 2)
            token = slot.token
        finally:
            slot.lock.release()
        call.conceal(token)
        return token

    def _request(self, call: Call, secret_name: str) -> Request:
        to = self.url.locate(call)
        secret = to.values.secret(secret_name)
        form = {"grant_type": "client_credentials"}
        form |= {name: template.text(to.values) for name, template in self._fields.items()}
        headers = {"Content-Type": FORM, "Accept": "application/json"}
        if self._in_body:
            form["client_secret"] = secret
        else:
            headers["Authorization"] = basic_authorization(encode(form.pop("client_id")), encode(secret))
            call.conceal(headers["Authorization"].removeprefix("Basic "))
        body = urlencode(form, errors="replace").encode()
        return Request("POST", self.url.render(to, {}, {}), headers, body, [secret], repeatable=True)


def _fetch(call: Call, request: Request) -> tuple[str, float]:
    reply = send(request, network=call.network, deadline=call.deadline)
    answer = None
    with suppress(ValueError):
        answer = jsontext.loads(reply.body)
    token = answer.get("access_token") if isinstance(answer, dict) else None
    if reply.status >= 400 or not (isinstance(token, str) and token and answer):
        # Only the error's code is shown, because an odd reply may hold a token under another name.
        cause = error_code(answer, request.secrets) or "no access_token"
        raise CallError(
            "upstream_error",
            f"The token endpoint answered {reply.status} ({cause}), so the request was not sent. "
            "Someone who can edit the tool should check its token URL, client id, secret and scope.",
            reason="token refused",
        )
    try:
        return token, float(answer["expires_in"])
    except (KeyError, TypeError, ValueError, OverflowError):
        return token, DEFAULT_LIFETIME_SECONDS
