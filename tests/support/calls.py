"""Small tools, and ways to call them, that many tests share."""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event

from tests.support import eventually

MODERN = "2026-07-28"
META = "io.modelcontextprotocol/"
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="


def takes(*required, **types):
    properties = {name: {"type": kind} if isinstance(kind, str) else kind for name, kind in types.items()}
    return {"type": "object", "properties": properties} | ({"required": list(required)} if required else {})


def hook(upstream, name="echo", schema=None, **fields):
    """A tool that POSTs its arguments to /NAME. By default it takes any."""
    return {
        "name": name,
        "description": f"The {name} tool.",
        "endpoint": f"{upstream.url}/{name}",
        "input_schema": schema or {"type": "object", "additionalProperties": True},
    } | fields


def script(name, code, schema=None, *, calls=(), secrets=(), **fields):
    return {
        "name": name,
        "description": f"The {name} tool.",
        "kind": "javascript",
        "config": {"code": code, "calls": list(calls), "secrets": list(secrets)},
        "input_schema": schema or takes(),
    } | fields


def chain(name, child, **fields):
    return script(name, f"async (args, {{callTool}}) => callTool('{child}', {{}})", calls=[child], **fields)


def error_code(response):
    return (response.json()["error"] or {}).get("code")


def listed(agent):
    return [tool["name"] for tool in agent.api.ok("GET", "/agent/tools")["tools"]]


def mcp_call(agent, name, arguments=None, **options):
    return agent.mcp("tools/call", {"name": name, "arguments": arguments or {}}, **options).json()["result"]


def modern(agent, method, params=None, *, headers=None, meta=None, **options):
    """One request in the current revision of MCP."""
    params = params or {}
    meta = {f"{META}protocolVersion": MODERN, f"{META}clientCapabilities": {}} | (meta or {})
    mirrored = {"MCP-Protocol-Version": MODERN, "Mcp-Method": method, "Mcp-Name": params.get("name")}
    return agent.mcp(method, params | {"_meta": meta}, headers=mirrored | (headers or {}), **options)


def events(response):
    """The data of each server-sent event, as it arrives."""
    lines = response.iter_lines(chunk_size=None)
    return (json.loads(line[6:]) for line in lines if line.startswith(b"data: "))


def run_snippet(snippet, python=sys.executable, **settings):
    """What it prints. It runs outside the project, whose `agents` would hide the package of that name."""
    command = ["sh", "-c"] if snippet.language == "shell" else [python, "-c"]
    with tempfile.TemporaryDirectory() as folder:
        environment = {"PATH": os.environ["PATH"], "HOME": folder} | settings
        done = subprocess.run(
            [*command, snippet.code], cwd=folder, env=environment, capture_output=True, text=True, timeout=100
        )
        assert done.returncode == 0, done.stderr
        assert not (Path(folder) / "escaped").exists()
    return done.stdout


def execution_with(agent, status):
    """The id of the agent's one call in that status, once there is one."""
    from tools.models import Execution

    return eventually(lambda: Execution.objects.filter(agent_id=agent.id, status=status).first()).pk


@contextmanager
def held(upstream):
    """The upstream answers nothing until the block ends."""
    released = Event()
    upstream.handle(lambda _: {"released": released.wait(60)})
    try:
        yield
    finally:
        released.set()


def in_background(function, *arguments, **options):
    """A future of its result."""
    threads = ThreadPoolExecutor(1)
    future = threads.submit(function, *arguments, **options)
    threads.shutdown(wait=False)
    return future
