"""A load generator that checks every reply, and costs little enough to share the cores with its target."""

import asyncio
import json
import statistics
import time
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from tests.benchmarks.service import message_end

PATIENCE_SECONDS = 15
MCP_HEADERS = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-06-18"}


@dataclass
class Call:
    url: str
    token: str
    body: dict
    expect: bytes  # What a right reply contains.
    headers: dict = field(default_factory=dict)

    @classmethod
    def mcp(cls, url, token, tool, arguments, expect):
        body = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": tool, "arguments": arguments},
        }
        return cls(url, token, body, expect, MCP_HEADERS)

    @classmethod
    def rest(cls, agent, tool, arguments, expect=b'"status":"success"'):
        return cls(
            f"{agent.url}/api/v1/agent/calls", agent.key, {"tool": tool, "arguments": arguments}, expect
        )

    def encoded(self):
        url, body = urlsplit(self.url), json.dumps(self.body).encode()
        headers = {
            "Host": url.netloc,
            "Authorization": f"Bearer {self.token}",
            "Content-Type": "application/json",
        }
        lines = (
            f"{name}: {value}\r\n"
            for name, value in (headers | self.headers | {"Content-Length": len(body)}).items()
        )
        return f"POST {url.path} HTTP/1.1\r\n{''.join(lines)}\r\n".encode() + body


@dataclass
class Measured:
    seconds: float = 0
    latencies: list = field(default_factory=list)
    wrong: list = field(default_factory=list)

    @property
    def rate(self):
        return len(self.latencies) / self.seconds

    @property
    def median_ms(self):
        return statistics.median(self.latencies) * 1000 if self.latencies else None

    @property
    def p99_ms(self):
        return sorted(self.latencies)[int(len(self.latencies) * 0.99)] * 1000


class _Client(asyncio.Protocol):
    def __init__(self, call, until, measured):
        self.request, self.expect, self.until, self.measured = call.encoded(), call.expect, until, measured
        self.done = asyncio.get_running_loop().create_future()

    def connection_made(self, transport):
        self.transport = transport
        self.send()

    def send(self):
        self.buffer, self.sent = bytearray(), time.perf_counter()
        self.transport.write(self.request)

    def data_received(self, data):
        self.buffer += data
        if not message_end(self.buffer):
            return
        now = time.perf_counter()
        if (
            self.buffer.startswith(b"HTTP/1.1 200")
            and self.expect in self.buffer
            and b'"isError":true' not in self.buffer
        ):
            self.measured.latencies.append(now - self.sent)
        else:
            self.measured.wrong.append(bytes(self.buffer[:1000]))
        if now < self.until:
            self.send()
        else:
            self.sent = None
            self.transport.close()

    def connection_lost(self, error):
        if self.sent:
            self.measured.wrong.append(b"The connection was closed")
        if not self.done.cancelled():
            self.done.set_result(None)


def load(call, clients=1, seconds=3.0):
    """Each client sends the call again as soon as it has its reply."""

    async def client(measured, until):
        url = urlsplit(call.url)
        connecting = asyncio.get_running_loop().create_connection(
            lambda: _Client(call, until, measured), url.hostname, url.port
        )
        await (await connecting)[1].done

    async def main():
        measured, started = Measured(), time.perf_counter()
        tasks = [asyncio.create_task(client(measured, started + seconds)) for _ in range(clients)]
        done, unanswered = await asyncio.wait(tasks, timeout=seconds + PATIENCE_SECONDS)
        for task in done:
            task.result()
        measured.wrong += [b"No answer"] * len(unanswered)
        measured.seconds = time.perf_counter() - started
        return measured

    return asyncio.run(main())
