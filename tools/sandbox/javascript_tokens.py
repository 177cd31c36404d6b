"""Finds the top-level statements of JavaScript. Whether they are valid is for QuickJS to say."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

# No closing mark is required, so that nothing is scanned twice.
TOKEN = re.compile(
    r"""(?P<gap>(?:\s|\ufeff|//[^\n]*+|\A\#![^\n]*+|/\*.*?(?:\*/|\Z))*+)"""
    r"""(?P<text>"(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?|[\w$]++|=>|\+\+|--|.|\Z)""",
    re.DOTALL,
)
REST_OF_TEMPLATE = re.compile(r"(?:\\.|[^`\\$]|\$(?!\{))*+(`|\$\{)?", re.DOTALL)
REST_OF_PATTERN = re.compile(r"(?:\\.|\[(?:\\.|[^\]\\\n])*+\]?|[^/\\\n])*+/?")
VALUE = re.compile(r"""[\w$"'`)\]}]|\+\+|--""")
UNFINISHED = re.compile(
    "async|await|case|const|default|else|export|extends|function|import|in|instanceof|let|new|of|return"
    "|throw|typeof|var|void|yield"
)


class Token(NamedTuple):
    text: str  # A template's text and a regular expression are both "`".
    start: int
    end: int
    depth: int  # A bracket counts as outside of itself.
    starts_line: bool


@dataclass
class Statement:
    tokens: list[Token] = field(default_factory=list)
    outline: list[Token] = field(default_factory=list)  # Those outside all brackets.

    @property
    def opening(self) -> str:
        """Such as `async function name ( ) { }`."""
        return " ".join(token.text for token in self.outline[:8])


def statements(code: str) -> list[Statement]:
    found: list[Statement] = []
    for token in _tokens(code):
        if not found or (not token.depth and _begins_statement(token, found[-1].outline[-1])):
            found.append(Statement())
        found[-1].tokens.append(token)
        if not token.depth:
            found[-1].outline.append(token)
    return found


def _ends_value(text: str) -> bool:
    return not UNFINISHED.fullmatch(text) and bool(VALUE.match(text))


def _begins_statement(token: Token, before: Token) -> bool:
    if token.text in ("from", "as") or not re.match(r"[\w$(]", token.text):
        return False
    return before.text in (";", "}") or (token.starts_line and _ends_value(before.text))


def _tokens(code: str) -> Iterator[Token]:
    opened: list[str] = []
    at, before = 0, ""
    while (match := TOKEN.match(code, at)) and (text := match["text"]):
        at = match.end()
        closed = opened.pop() if text in ")]}" and opened else ""
        depth = len(opened)
        if (text == "`" or closed == "${") and (rest := REST_OF_TEMPLATE.match(code, at)):
            at, text = rest.end(), "${" if rest[1] == "${" else "`"
        elif text == "/" and not _ends_value(before) and (rest := REST_OF_PATTERN.match(code, at)):
            at, text = rest.end(), "`"
        if text in ("(", "[", "{", "${"):
            opened.append(text)
        yield Token(text, match.start("text"), at, depth, "\n" in match["gap"])
        before = "name" if before == "." else text  # `a.default` is no keyword.
