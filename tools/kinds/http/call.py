"""One version of an HTTP tool, compiled."""

from contextlib import suppress

from hive.common.jsontext import JSON
from tools.errors import CallError
from tools.kinds.base import Call, Definition
from tools.kinds.http.bodies import FORM, Body, in_charset
from tools.kinds.http.endpoint import Endpoint
from tools.kinds.http.replies import result_of, upstream_error
from tools.kinds.http.values import bad_argument
from tools.outbound.http import Request
from tools.outbound.urls import encode
from tools.templating import Source

QUERY_METHODS = frozenset({"GET", "HEAD", "DELETE"})


class HttpCall:
    def __init__(self, definition: Definition) -> None:
        config = definition.config
        self.method = config.get("method", "GET").upper()
        self.endpoint = Endpoint(definition)
        self.body = Body(config, definition.parameters, self.endpoint.styles)
        self.endpoint.placeholders["config.body"] = self.body.placeholders
        self._used = {
            found.path[0] for _, found in self.endpoint.all_placeholders() if found.source is Source.PARAMETER
        }
        self.unused = [name for name in definition.parameters if name not in self._used]
        self.spare_to_query = self.method in QUERY_METHODS and not self.body.is_written
        self._select = config.get("select")

    def __call__(self, call: Call) -> JSON:
        request = self.request(call)
        reply = self.endpoint.exchange(call, request)
        if reply.status >= 300 and reply.status != 304:  # S3 redirects without saying where to.
            raise upstream_error(request, reply)
        result = result_of(reply, expect_json=bool(self._select))
        return _select(self._select, result) if self._select and result is not None else result

    def request(self, call: Call) -> Request:
        spare = {name: value for name, value in call.arguments.items() if name not in self._used}
        to = self.endpoint.url.locate(call)
        if self.spare_to_query:
            return self.endpoint.request(self.method, to, query=spare, defaults={})
        if spare and not self.body.takes_arguments:
            raise bad_argument(next(iter(spare)), "has no place in this tool's request, so leave it out")
        body, content_type = None, ""
        if self.body.is_written or self.unused or spare:
            body, content_type = self.body.render(to.values, spare)
        defaults = {"Content-Type": content_type} if content_type else {}
        request = self.endpoint.request(self.method, to, query={}, defaults=defaults)
        request.body = body
        if self.body.format == "multipart":  # Only this Content-Type knows the boundary.
            kept = {name: value for name, value in request.headers.items() if name.lower() != "content-type"}
            request.headers = kept | defaults
        elif body and self.body.format != "binary":
            sent = next(value for name, value in request.headers.items() if name.lower() == "content-type")
            request.body = in_charset(body, sent)
            if request.body != body and FORM in sent.lower():  # Redaction knows only UTF-8's escapes.
                for secret in request.secrets:
                    with suppress(CallError):
                        call.conceal(in_charset(encode(secret).encode(), sent).decode())
        return request


def _select(expression: str, result: JSON) -> JSON:
    import jmespath

    try:
        return jmespath.search(expression, result)  # It keeps the expressions that it has compiled.
    except (ValueError, TypeError, ArithmeticError, RecursionError) as error:
        message = f"The request succeeded, but the tool's select does not fit the reply: {error}"
        raise CallError("tool_error", message, reason="select failed") from None
