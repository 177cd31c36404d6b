"""What changed between two definitions, for people to read."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from tools.kinds.base import Definition

CONTEXT_LINES = 3
MAX_LINES = 2000  # Of each side. Comparing is quadratic at worst.
LABELS = {
    "input_schema": "Parameters",
    "config": "Endpoint",
    "auth": "Authentication",
    "timeout_seconds": "Timeout, in seconds",
}


class Line(NamedTuple):
    mark: str  # `added`, `removed`, `same` or `gap`.
    text: str


class Change(NamedTuple):
    label: str
    lines: list[Line]


def label_of(field: str) -> str:
    return LABELS.get(field, field.replace("_", " ").capitalize())


def changed_fields(old: JSONObject, new: JSONObject) -> list[str]:
    return [key for key in old | new if list(outline(old.get(key))) != list(outline(new.get(key)))]


def fields_of(tool: Definition | JSONObject) -> JSONObject:
    return vars(tool) if isinstance(tool, Definition) else tool


def differences(old: Definition | JSONObject, new: Definition | JSONObject) -> list[Change]:
    """One entry for each top-level field that differs."""
    before, after = fields_of(old), fields_of(new)
    return [
        Change(label_of(key), lines)
        for key in changed_fields(before, after)
        if (lines := diff_lines(before.get(key), after.get(key)))  # Absent and empty read the same.
    ]


def diff_lines(old: JSON, new: JSON) -> list[Line]:
    before, after = ([] if value in (None, "") else list(outline(value)) for value in (old, new))
    shared = next((n for n, pair in enumerate(zip_longest(before, after)) if pair[0] != pair[1]), len(before))
    skipped = max(0, shared - CONTEXT_LINES)
    is_cut = max(len(before), len(after)) > skipped + MAX_LINES
    before, after = before[skipped : skipped + MAX_LINES], after[skipped : skipped + MAX_LINES]
    lines: list[Line] = []
    for group in SequenceMatcher(None, before, after).get_grouped_opcodes(CONTEXT_LINES):
        if lines or skipped or group[0][1]:
            lines.append(Line("gap", "⋯"))
        for action, start, end, new_start, new_end in group:
            lines += [Line("same" if action == "equal" else "removed", text) for text in before[start:end]]
            if action != "equal":
                lines += [Line("added", text) for text in after[new_start:new_end]]
    return [*lines, Line("gap", "⋯ The rest is too long to compare.")] if is_cut else lines


def outline(value: JSON) -> Iterator[str]:
    """JSON as indented lines without punctuation, so that code and prose read as they were typed."""
    if isinstance(value, str):
        yield from value.split("\n")
    elif isinstance(value, dict | list) and value:
        entries = value.items() if isinstance(value, dict) else ((None, item) for item in value)
        for key, child in entries:
            head = "-" if key is None else f"{key}:"
            if (isinstance(child, dict | list) and child) or (isinstance(child, str) and "\n" in child):
                yield head
                yield from (f"  {line}" for line in outline(child))
            else:
                yield f"{head} {_scalar(child)}"
    else:
        yield jsontext.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)


def _scalar(value: JSON) -> str:
    """Text keeps its quotes only where it could be taken for something else, such as a number."""
    is_plain = (
        isinstance(value, str) and value[:1].isalpha() and value == value.strip() and value.isprintable()
    )
    return value if is_plain and value not in ("true", "false", "null") else jsontext.dumps(value)
