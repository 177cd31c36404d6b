"""Finds secrets in text, however they were encoded on the way."""

import html
import re
from base64 import b64encode
from collections.abc import Iterable
from functools import cached_property, lru_cache
from urllib.parse import unquote, urlsplit

from hive.common import jsontext
from hive.common.jsontext import JSON

MARK = "[redacted]"
MIN_LENGTH = 4  # For parts of a secret, such as the password in a URL.
MIN_URL_PATH = 12  # A path this long, as in a Slack webhook, is a credential by itself.
_JSON_ESCAPES = {"\n": "n", "\r": "r", "\t": "t", "\b": "b", "\f": "f"}
_OTHER_SPELLINGS = {"+": "-", "/": "_", " ": "+", "'": "&apos;"}  # In URL-safe base64, forms and XML.


class Needle:
    """One text, where each character that is not a letter or digit may be escaped in any common way."""

    def __init__(self, text: str) -> None:
        self.text = text
        # No encoding changes these, so a text without them needs no closer look.
        self.anchor = max(re.split(r"[^A-Za-z0-9]", text), key=len)

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile("".join(map(_spellings_of_run, re.findall(r"\\+|.", self.text, re.DOTALL))))


def _spellings_of_run(run: str) -> str:
    """Each layer of JSON doubles backslashes. Matched one by one, a run of them would have very many readings."""
    return f"{_spellings(run[0])}{{{len(run)},{8 * len(run)}}}" if run[0] == "\\" else _spellings(run)


@lru_cache(maxsize=1024)
def _spellings(character: str) -> str:
    if character.isascii() and character.isalnum():
        return character
    code, utf16 = ord(character), character.encode("utf-16-be").hex()
    escaped = [
        "".join(f"%(?:25)?{byte:02x}" for byte in character.encode()),
        "".join(rf"\\{{1,4}}u{utf16[at : at + 4]}" for at in range(0, len(utf16), 4)),
        rf"&#0*{code};|&#x0*{code:x};",
    ]
    plain = {character, html.escape(character), _OTHER_SPELLINGS.get(character, character)}
    if character in _JSON_ESCAPES or character in '"/':
        escaped.append(r"\\{1,7}" + re.escape(_JSON_ESCAPES.get(character, character)))
    return f"(?:(?i:{'|'.join(escaped)})|{'|'.join(map(re.escape, sorted(plain, key=len, reverse=True)))})"


@lru_cache(maxsize=4096)
def needles_for(secret: str) -> tuple[Needle, ...]:
    parts = {secret, *_credentials_in_url(secret)}
    texts = {text for part in parts if len(part) >= MIN_LENGTH for text in (part, *_in_base64(part.encode()))}
    return tuple(Needle(text) for text in texts if len(text) >= MIN_LENGTH)


def _credentials_in_url(secret: str) -> Iterable[str]:
    try:
        url = urlsplit(secret)
    except ValueError:
        return
    if url.netloc and url.password:
        yield from (url.password, unquote(url.password))
    if url.scheme in ("http", "https"):
        yield from (
            part for part in (url.path, url.query) if len(part) >= MIN_URL_PATH and re.search(r"\d", part)
        )


def _in_base64(data: bytes) -> Iterable[str]:
    yield b64encode(data).decode()
    # Inside longer data it may start at any of three offsets, and shares its end characters with its neighbours.
    for offset in range(3):
        encoded = b64encode(bytes(offset) + data).decode()
        yield encoded[(offset * 8 + 5) // 6 : (offset + len(data)) * 8 // 6]


class Redactor:
    def __init__(self, secrets: Iterable[str] = (), *, within: "Redactor | None" = None) -> None:
        self._secrets = set(secrets)
        self._needles = [needle for secret in self._secrets for needle in needles_for(secret)]
        self._outer = within

    def add(self, secret: str) -> None:
        if not self._knows(secret):
            self._secrets.add(secret)
            self._needles.extend(needles_for(secret))

    def _knows(self, secret: str) -> bool:
        return secret in self._secrets or (self._outer is not None and self._outer._knows(secret))

    def _suspects(self, text: str) -> list[Needle]:
        found = [needle for needle in self._needles if needle.anchor in text]
        return found + self._outer._suspects(text) if self._outer else found

    def text(self, text: str) -> str:
        return _blank(text, self._suspects(text))

    def value(self, value: JSON) -> JSON:
        return self.encoded(value)[0]

    def encoded(self, value: JSON) -> tuple[JSON, str]:
        """The redacted value, and its JSON text. With nothing to redact, the value is the same object."""
        text = jsontext.dumps(value)
        if suspects := self._suspects(text):
            redacted = _walk(value, suspects)
            if (changed := jsontext.dumps(redacted)) != text:
                return redacted, changed
        return value, text


def _blank(text: str, needles: list[Needle]) -> str:
    if not (present := [needle for needle in needles if needle.anchor in text]):
        return text
    spans = sorted(match.span() for needle in present for match in needle.pattern.finditer(text))
    pieces, position = [], 0
    for start, end in spans:  # Spans that overlap become one mark, so no tail of a secret is left.
        if start >= position:
            pieces += [text[position:start], MARK]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def _walk(value: JSON, needles: list[Needle]) -> JSON:
    if isinstance(value, str):
        return _blank(value, needles)
    if isinstance(value, dict):
        return {_blank(str(key), needles): _walk(item, needles) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_walk(item, needles) for item in value]
    if (
        isinstance(value, int | float)
        and not isinstance(value, bool)
        and _blank(str(value), needles) != str(value)
    ):
        return MARK
    return value
