"""What code prints. Text is kept whole or left out, because a cut could hide a secret from redaction."""

from hive.common.jsontext import JSONObject

MAX_ENTRIES = 1000
MAX_CHARACTERS = 200_000
LEFT_OUT = (
    f"Further output was left out: Hive keeps {MAX_ENTRIES:,} entries or {MAX_CHARACTERS:,} characters."
)


class Console:
    def __init__(self, detail: JSONObject) -> None:
        self._detail = detail
        self._entries: list[dict[str, str]] = []
        self._room = MAX_CHARACTERS
        self._streaming = False
        self.full = False

    def log(self, level: str, text: str) -> bool:
        """Returns whether there is room for more."""
        self._streaming = False
        if self._admits(text):
            self._add(level, text)
        return not self.full

    def write(self, level: str, chunk: str) -> None:
        """For a stream, whose chunks may end anywhere."""
        if not (self._streaming and self._entries[-1]["level"] == level):
            self._streaming = self.log(level, chunk)
        elif self._admits(chunk):
            self._entries[-1]["text"] += chunk

    def text(self) -> str:
        return "".join(entry["text"].removesuffix("\n") + "\n" for entry in self._entries)

    def _admits(self, text: str) -> bool:
        self._room -= len(text)
        if not self.full and (self._room < 0 or len(self._entries) >= MAX_ENTRIES):
            self.full = True
            if self._streaming:
                self._entries[-1]["text"] = self._entries[-1]["text"].rpartition("\n")[0]
            self._add("warn", LEFT_OUT)
        return not self.full

    def _add(self, level: str, text: str) -> None:
        self._entries.append({"level": level, "text": text})
        self._detail["console"] = self._entries
