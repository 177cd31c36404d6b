"""A loopback service that records what it receives."""

import json as jsonlib
import threading
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


@dataclass
class Request:
    method: str
    target: str  # The path and the query, as they arrived.
    headers: Message
    body: bytes
    handler: BaseHTTPRequestHandler  # For replies that `Reply` cannot express: write to its `wfile`.

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return parse_qs(urlsplit(self.target).query, keep_blank_values=True)

    @property
    def json(self):
        return jsonlib.loads(self.body)


class Reply:
    def __init__(self, json=None, *, body=None, status=200, headers=None):
        self.status = status
        self.headers = ({} if json is None else {"Content-Type": "application/json"}) | (headers or {})
        body = (b"" if json is None else jsonlib.dumps(json)) if body is None else body
        self.body = body.encode() if isinstance(body, str) else body


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __getattr__(self, name):
        if name.startswith("do_"):
            return self._answer
        raise AttributeError(name)

    def _answer(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:  # The sender died on the way. No server acts on half a request.
            self.close_connection = True
            return
        request = Request(self.command, self.path, self.headers, body, self)
        self.server.requests.append(request)
        reply = self.server.function(request)
        if reply is None:
            self.close_connection = True
            return
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        self.send_response(reply.status)
        for name, value in ({"Content-Length": len(reply.body)} | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.body)

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass


class Upstream(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.port = self.server_address[1]
        self.host = f"127.0.0.1:{self.port}"
        self.url = f"http://{self.host}"
        self.requests = []
        self.reply({"ok": True})

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def reply(self, json=None, **options):
        """Answer every request alike."""
        self.handle(lambda _: Reply(json, **options))

    def handle(self, function):
        """`function(request)` returns a Reply, a JSON value, or None to hang up."""
        self.function = function
        return function
