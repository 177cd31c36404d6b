"""What the HTTP client takes and returns."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from http import HTTPStatus

READ_METHODS = frozenset({"GET", "HEAD"})
_CHARSET = re.compile(r""";\s*charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
# A declaration that reads as ASCII is not in UTF-16, though .NET often writes that it is.
_XML_ENCODING = re.compile(rb"""<\?xml[^>]{0,100}encoding\s*=\s*["'](?!(?i:utf-16))([\w.:-]+)""")
# For the bytes that `surrogateescape` sets aside. Old services write Windows-1252, and seldom say so.
_STRAY_BYTES = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}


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
        charset = charset_of(self.headers.get("content-type", ""), self.body)
        if self.body.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            charset = charset or "utf-16"
        try:
            text = self.body.decode(charset, errors="replace") if charset else self.body.decode()
        except (LookupError, ValueError):
            text = self.body.decode(errors="surrogateescape").translate(_STRAY_BYTES)
        return text.removeprefix("\ufeff")


def charset_of(content_type: str, body: bytes) -> str:
    """The one that the header names, or else an XML declaration. Empty if neither does."""
    if named := _CHARSET.search(content_type):
        return named[1].lower()
    declared = _XML_ENCODING.match(body)
    return declared[1].decode().lower() if declared else ""


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()
