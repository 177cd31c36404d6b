"""What every format's reader shares."""

from collections.abc import Iterator

from hive.common.jsontext import JSONObject
from tools.limits import MB

# About 8,000 tokens. Even if each character needs an escape, that is far below the limit for a result.
PAGE_CHARACTERS = 30_000
MAX_UNPACKED_BYTES = 200 * MB


class Unreadable(Exception):
    """The message names the cause, and says what to do."""

    code = "tool_error"


class TooLargeUnpacked(Unreadable):
    code = "too_large"

    def __init__(self) -> None:
        super().__init__(
            "It unpacks to more than Hive reads at once. Someone can upload it in smaller parts."
        )


def text_pages(text: str) -> Iterator[JSONObject]:
    """Joined together, the pages are the text. They end with a whole line where they can."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    start = 0
    while start < len(text):
        end = start + PAGE_CHARACTERS
        if end < len(text):
            end = text.rfind("\n", start + PAGE_CHARACTERS // 2, end) + 1 or end
        yield {"text": text[start:end]}
        start = end
