"""How code ends badly, in the same words for both languages."""

from hive.common import jsontext
from hive.common.jsontext import JSON
from tools.errors import CallError
from tools.limits import MAX_CODE_MEMORY_BYTES, MAX_REPLY_BYTES, MB

MAX_MESSAGE_BYTES = MAX_REPLY_BYTES * 3 // 2  # A request body of that size, in base64.

EXHAUSTED = {
    "memory": (
        "out of memory",
        f"The code ran out of memory: it may use {MAX_CODE_MEMORY_BYTES // MB} MB. Work on less data.",
    ),
    "stack": (
        "too much recursion",
        "The code recursed too deeply. Look for a function that calls itself without end.",
    ),
    "events": (
        "never settled",
        "The code awaits a promise that can never settle: nothing is left that could resolve or reject it.",
    ),
    "process": (
        "sandbox stopped",
        "The sandbox stopped unexpectedly. The code may have run in part, so check before you repeat it.",
    ),
}


class Thrown(Exception):
    """The code raised an error that it did not catch, or could not be read."""

    def __init__(self, name: str, message: str, stack: str, line: int | None) -> None:
        super().__init__(message)
        self.name = name
        self.message = message
        self.stack = stack
        self.line = line

    @property
    def located(self) -> str:
        return f"{f'Line {self.line}: ' if self.line else ''}{self.name}: {self.message}"


def exhausted(resource: str) -> CallError:
    reason, message = EXHAUSTED[resource]
    return CallError("tool_error", message, reason=reason)


def oversized() -> CallError:
    return CallError(
        "too_large",
        "The code returned or sent too much. A result may be 1 MB, and a request "
        f"{MAX_REPLY_BYTES // MB} MB. Return less.",
    )


def read_message(text: object) -> JSON:
    """JSON from a helper."""
    if not isinstance(text, str | bytes):
        raise exhausted("process")
    if len(text) >= MAX_MESSAGE_BYTES:
        raise oversized()
    try:
        return jsontext.loads(text)
    except ValueError as error:
        raise CallError("tool_error", f"The code produced a value that Hive cannot read: {error}.") from None
