"""Server-sent events."""

import re

_LINE_END = re.compile(rb"\r\n|\r|\n")


class EventStream:
    def __init__(self) -> None:
        self._line: list[bytes] = []
        self._data: list[bytes] = []
        self._after_return = False

    def feed(self, chunk: bytes) -> list[bytes]:
        """The data of each event that this piece of the stream completes."""
        ends_in_return = chunk.endswith(b"\r")
        if self._after_return:  # A CRLF may be split between two pieces.
            chunk = chunk.removeprefix(b"\n")
        self._after_return = ends_in_return
        *ends, rest = _LINE_END.split(chunk)
        events = []
        for end in ends:
            line, self._line = b"".join([*self._line, end]), []
            if line.startswith(b"data:"):
                self._data.append(line[5:].removeprefix(b" "))
            elif not line and self._data:
                events.append(b"\n".join(self._data))
                self._data = []
        self._line.append(rest)
        return events
