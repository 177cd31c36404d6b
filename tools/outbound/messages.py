"""What the HTTP client takes and returns."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from email.message import Message
from http import HTTPStatus

READ_METHODS = frozenset({"GET", "HEAD"})


@dataclass(slots=True)
class Request:
    method: str
    url: str
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None
    # The credentials in it. A redirect that would take one to another origin is not followed.
    secrets: Collection[str] = ()
    # True for a POST that changes nothing, such as a search, which may then be sent twice.
    repeatable: bool = False

    @property
    def is_write(self) -> bool:
        return not self.repeatable and self.method not in READ_METHODS


@dataclass(slots=True)
class Reply:
    status: int
    reason: str
    headers: dict[str, str]  # Names are in lower case, and repeated values are joined with commas.
    body: bytes  # Decompressed.
    url: str  # After redirects.
    tries: int = 1

    @property
    def media_type(self) -> str:
        return media_type(self.headers.get("content-type", ""))

    @property
    def phrase(self) -> str:
        """The standard words for the status. `reason` is whatever the server chose to send."""
        try:
            return HTTPStatus(self.status).phrase
        except ValueError:
            return "Server Error" if self.status >= 500 else "Client Error"

    @property
    def text(self) -> str:
        content_type = self.headers.get("content-type", "")
        charset = "utf-8"
        if ";" in content_type and not content_type.lower().endswith("utf-8"):
            header = Message()
            header["content-type"] = content_type
            charset = header.get_content_charset(charset)
        try:
            return self.body.decode(charset, errors="replace").removeprefix("\ufeff")
        except (LookupError, ValueError):
            return self.body.decode("utf-8-sig", errors="replace")


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()
