"""Splits shell text into commands and words. Nothing is run, expanded or read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from hive.common.errors import Invalid

# A shell variable stays in its word between two private-use characters, which quoting cannot confuse.
VARIABLE = re.compile("\ue000(\\w+)\ue001")
_CURL = re.compile(r"(?:\S*[/\\])?curl(?:\.exe)?", re.IGNORECASE)
_EXPANSION = (
    r"\$(?:\{(?P<braced>[A-Za-z_]\w*+)[^}]{0,200}\}|(?P<name>[A-Za-z_]\w*))|(?P<run>\$\([^)]*\)?|`[^`]*`?)"
)
_PIECE = re.compile(
    rf"""(?P<gap>(?:[^\S\n]|\\[ \t]*\n|`[ \t]*\n)+)
    |(?P<end>\n|;|&&|\|\|?|&(?=\s|$))
    |(?P<input><<<|<<-?|<(?![\w -]+>))
    |(?P<output>[12&]?>>?(?:&[12]|[ \t]*[^\s;|&]+))
    |'(?P<single>[^']*)'
    |\$'(?P<ansi>(?:[^'\\]|\\.)*+)'
    |\$?"(?P<double>(?:[^"\\]|\\.)*+)"
    |\\(?P<escaped>.|$)
    |{_EXPANSION}
    |(?P<plain><[\w -]+>|[^\s'"\\$`<>;|&]+|[$&>])""",
    re.VERBOSE | re.DOTALL,
)
_IN_DOUBLE_QUOTES = re.compile(rf'\\(?P<escaped>["\\$`\n])|{_EXPANSION}')
_ANSI_ESCAPE = re.compile(rb"\\(?:x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{4})|([0-3]?[0-7]{1,2})|(.))", re.DOTALL)
_ANSI_LETTERS = {b"n": b"\n", b"r": b"\r", b"t": b"\t", b"\\": b"\\", b"'": b"'", b'"': b'"'}
RUNS_A_COMMAND = (
    "It takes part of the request from another command, and Hive runs nothing. Write the value in."
)
READS_INPUT = (
    "It reads its input from a file or the shell, and Hive reads neither. Write the body in with -d."
)


@dataclass
class Command:
    words: list[str] = field(default_factory=list)
    problem: str = ""


def looks_like_curl(text: str) -> bool:
    return bool(
        re.search(r"(?im)^(?:[$%>] )?[ \t]*(?:sudo )?(?:/\S*/)?curl(?:\.exe)?\s|\|\s*curl\s", text[:20_000])
    )


def curl_commands(text: str) -> Iterator[Command]:
    """Each command's words, after `curl` itself."""
    text = re.sub(r"(?m)^```.*$|[\ue000\ue001]", "", text)
    text = re.sub(r"(?<=\\\n)> ", "", text)  # A terminal's prompt for the rest of a command.
    if '^"' in text[:2000] or re.search(r" \^\n", text[:2000]):
        text = _from_windows(text)
    for command in _rejoined(_commands(text)):
        start = next((at for at, word in enumerate(command.words[:4]) if _CURL.fullmatch(word)), None)
        if start is not None:
            yield Command(command.words[start + 1 :], command.problem)


def _rejoined(lines: Iterator[Command]) -> list[Command]:
    """Options on a line of their own have lost a backslash. Without them it would be another request."""
    commands: list[Command] = []
    for line in lines:
        if commands and line.words and re.match(r"--?[A-Za-z]", line.words[0]):
            commands[-1].words += line.words
            commands[-1].problem = commands[-1].problem or line.problem
        elif line.words:
            commands.append(line)
    return commands


def _from_windows(text: str) -> str:
    """Browsers' "Copy as cURL (cmd)" escapes with ^, and there a dollar or a backtick is only text."""
    text = re.sub(r"\^(?:\n(\n)?|(.))", lambda match: match[1] or match[2] or " ", text)
    return re.sub(r"[$`]", r"\\\g<0>", text)


def _commands(text: str) -> Iterator[Command]:
    command, at = Command(), 0
    word: list[str] = []
    text += "\n"
    while at < len(text):
        if not word and text[at] == "#":
            at = text.index("\n", at)
        match = _PIECE.match(text, at)
        if match is None:
            raise Invalid(f"The quote that opens on line {text.count(chr(10), 0, at) + 1} is never closed.")
        at, kind = match.end(), match.lastgroup
        if kind in ("gap", "end", "input", "output"):
            command.words += ["".join(word)] if word else []
            word = []
        else:
            word.append(_text_of(match, command))
        if kind == "input":
            command.problem = READS_INPUT
            if match[0] in ("<<", "<<-"):  # What follows is the document, which is no shell text.
                break
        elif kind == "end":
            yield command
            command = Command()
    command.words += ["".join(word)] if word else []
    yield command


def _text_of(match: re.Match[str], command: Command) -> str:
    kind = match.lastgroup or ""
    text = match[kind]
    if kind == "run":
        command.problem = RUNS_A_COMMAND
    if kind in ("name", "braced"):
        return f"\ue000{text}\ue001"
    if kind == "double":
        return _IN_DOUBLE_QUOTES.sub(lambda inner: _text_of(inner, command), text)
    if kind == "ansi":
        return _ANSI_ESCAPE.sub(_unescaped, text.encode(errors="replace")).decode(errors="replace")
    return "" if (kind, text) == ("escaped", "\n") else text


def _unescaped(match: re.Match[bytes]) -> bytes:
    byte, character, octal, letter = match.groups()
    if character:
        return chr(int(character, 16)).encode(errors="replace")
    if letter:
        return _ANSI_LETTERS.get(letter, match[0])
    return bytes([int(byte, 16) if byte else int(octal, 8)])
