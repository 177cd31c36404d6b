"""The loopback service behind every benchmark. It answers at once, or after a second for the symbol SLOW."""

import asyncio
import json
import multiprocessing
import re
import socket
from contextlib import contextmanager

LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)
SIZED = {
    name: json.dumps({"rows": [{"day": day, "close": 187.44} for day in range(days)]}).encode()
    for name, days in [(b"medium", 3_500), (b"large", 35_000)]
}


def message_end(buffer):
    """Where the first HTTP message in `buffer` ends, or 0 if it has not all arrived."""
    head = buffer.find(b"\r\n\r\n")
    if head < 0:
        return 0
    length = LENGTH.search(buffer, 0, head)
    end = head + 4 + (int(length[1]) if length else 0)
    return end if len(buffer) >= end else 0


class _Quotes(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self.buffer = transport, b""

    def data_received(self, data):
        self.buffer += data
        while end := message_end(self.buffer):
            path, self.buffer = self.buffer.split(b" ", 2)[1], self.buffer[end:]
            symbol = path.rpartition(b"/")[2]
            body = b'{"symbol":"%s","price":187.44,"change":1.2,"volume":52000000}' % symbol
            body = SIZED.get(path.split(b"/")[1], body)
            reply = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s" % (
                len(body),
                body,
            )
            if symbol == b"SLOW":
                asyncio.get_running_loop().call_later(1, self.transport.write, reply)
            else:
                self.transport.write(reply)


def _serve(listener):
    async def main():
        await (
            await asyncio.get_running_loop().create_server(_Quotes, sock=listener, backlog=4096)
        ).serve_forever()

    asyncio.run(main())


@contextmanager
def quote_service():
    with socket.create_server(("127.0.0.1", 0), backlog=4096) as listener:
        process = multiprocessing.get_context("fork").Process(target=_serve, args=[listener], daemon=True)
        process.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            process.kill()
