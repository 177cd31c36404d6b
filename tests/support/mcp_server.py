"""The official MCP server, on loopback."""

import json
import socket
import threading
from contextlib import contextmanager
from types import SimpleNamespace

from tests.support import eventually


@contextmanager
def serve_mcp(server, *, legacy=False, token=None, **options):
    """With `legacy` it turns the current revision away, as an older server does."""
    import uvicorn
    from starlette.responses import JSONResponse

    inner = server.streamable_http_app(**options)
    running = SimpleNamespace(messages=[], forget_session=False)

    async def app(scope, receive, send):
        if scope["type"] != "http":
            return await inner(scope, receive, send)
        headers = {name.decode(): value.decode() for name, value in scope["headers"]}
        if token and headers.get("authorization") != f"Bearer {token}":
            return await JSONResponse({"error": "invalid_token"}, 401)(scope, receive, send)
        if legacy and headers.get("mcp-protocol-version", "") >= "2026":
            return await JSONResponse({}, 400)(scope, receive, send)
        if running.forget_session:
            running.forget_session = False
            scope["headers"] = [(n, b"gone" if n == b"mcp-session-id" else v) for n, v in scope["headers"]]

        async def recording():
            message = await receive()
            if message.get("body"):
                running.messages.append(json.loads(message["body"]))
            return message

        return await inner(scope, recording, send)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        running.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        host = uvicorn.Server(uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=1))
        thread = threading.Thread(target=host.run, args=[[listener]], daemon=True)
        thread.start()
        eventually(lambda: host.started)
        try:
            yield running
        finally:
            host.should_exit = True
            thread.join()
