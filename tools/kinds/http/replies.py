"""From an HTTP reply to a tool's result, or its error."""

import re
import time
from base64 import b64encode
from collections.abc import Collection
from contextlib import suppress
from email.utils import parsedate_to_datetime

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from tools.errors import CallError
from tools.outbound.http import Reply, Request
from tools.outbound.urls import parse_url

_TEXT_TYPE = re.compile(r"^text/|json|\bxml\b|yaml|toml|javascript|urlencoded|graphql|csv|\bsql\b")
_CODE = re.compile(r"[A-Za-z]+(?:[_.-][A-Za-z]+){0,6}")
_CODE_FIELDS = ("error", "code", "error_code", "errorCode", "errors", "type", "status")
_NOT_A_CAUSE = {"error", "fail", "failed", "failure", "false", "ok"}
MAX_QUOTED_CHARACTERS = 100_000  # Far more than is kept, so that no secret is cut in two before redaction.
_ADVICE = {
    400: "Correct the arguments and try again.",
    401: "It did not accept the credentials, which someone who can edit the tool should check.",
    403: "The tool's credentials may not allow this.",
    404: "Check the names and ids in the arguments.",
    422: "Correct the arguments and try again.",
}


def binary_result(content_type: str, data: bytes) -> JSONObject:
    return {"content_type": content_type, "size": len(data), "base64": b64encode(data).decode()}


def text_of(reply: Reply) -> str | None:
    """None for a reply that is not text."""
    if _TEXT_TYPE.search(reply.media_type):
        return reply.text
    may_be_text = not reply.media_type or "charset=" in reply.headers["content-type"].lower()
    if may_be_text and b"\0" not in reply.body:
        with suppress(UnicodeDecodeError):
            return reply.body.decode("utf-8-sig")
    return None


def result_of(reply: Reply, *, expect_json: bool = False) -> JSON:
    if not reply.body:
        return None
    text, media_type = text_of(reply), reply.media_type
    if expect_json or "json" in media_type or not media_type:
        with suppress(ValueError):
            return jsontext.loads(reply.body if text is None else text)
    if expect_json:  # A sign-in page, say, from which a select would make a successful null.
        message = (
            f"The service answered {reply.status}, but not with the JSON that the tool's select needs. "
            f"Its reply: {(text or media_type)[:MAX_QUOTED_CHARACTERS]}"
        )
        raise CallError("upstream_error", message, reason="not json")
    return binary_result(media_type or "application/octet-stream", reply.body) if text is None else text


def describe_request(request: Request) -> JSONObject:
    body = request.body or b""
    text = f"({len(body):,} bytes)"
    if b"\0" not in body:  # In UTF-16, a secret could be read but not redacted.
        with suppress(UnicodeDecodeError):
            text = body.decode()
    return {"method": request.method, "url": request.url, "headers": request.headers, "body": text}


def describe_reply(reply: Reply) -> JSONObject:
    text = text_of(reply)
    headers = reply.headers
    if "set-cookie" in headers:  # A session cookie is a credential, and nothing else would redact it.
        headers = {**headers, "set-cookie": "(not kept)"}
    body = f"({len(reply.body):,} bytes)" if text is None else text
    return {"status": reply.status, "headers": headers, "body": body}


def upstream_error(request: Request, reply: Reply) -> CallError:
    status = reply.status
    if status == 429:
        wait = retry_after(reply)
        advice = "Wait before calling again." if wait is None else f"Call again in {wait:.0f} s."
    elif status < 400:
        advice = "This redirect is not followed, so someone who can edit the tool should correct its URL."
    elif status >= 500 and request.is_write:
        advice = "The request was not sent again. Check whether it took effect before repeating it."
    else:
        advice = "Try again later." if status >= 500 else _ADVICE.get(status, "")
    said = (text_of(reply) or "").strip()[:MAX_QUOTED_CHARACTERS]
    parts = [f"{parse_url(reply.url).origin.authority} answered {status} {reply.phrase}.", advice]
    if said:
        parts.append(f"Its reply: {said}")
    return CallError("upstream_error", " ".join(filter(None, parts)), reason=_reason(request, reply, said))


def _reason(request: Request, reply: Reply, said: str) -> str:
    if reply.status == 429:
        return "rate limit"
    try:
        answer = jsontext.loads(said)
    except ValueError:
        answer = said if "_" in said else None  # Slack answers with a bare `channel_not_found`.
    return error_code(answer, request.secrets) or reply.phrase.lower()


def error_code(answer: JSON, secrets: Collection[str], depth: int = 3) -> str:
    """The service's own code, in words. A sentence is no code, because it would hold names and ids."""
    if isinstance(answer, str):
        # Put into words, an echoed secret would no longer be recognised by redaction.
        if len(answer) > 60 or not _CODE.fullmatch(answer) or any(secret in answer for secret in secrets):
            return ""
        words = re.sub(r"[_.-]|(?<=[a-z])(?=[A-Z])", " ", answer).lower()
        return "" if words in _NOT_A_CAUSE else words
    if not depth or not isinstance(answer, dict | list):
        return ""
    children = answer[:1] if isinstance(answer, list) else [answer.get(name) for name in _CODE_FIELDS]
    return next(filter(None, (error_code(child, secrets, depth - 1) for child in children)), "")


def retry_after(reply: Reply) -> float | None:
    value = reply.headers.get("retry-after", "").strip()
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", value):
        return float(value)
    try:
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None
