"""What changed between two definitions, for people to read, and which changes break callers."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from tools.kinds.base import Definition
from tools.schemas.arguments import types_in
from tools.schemas.walking import alternatives

CONTEXT_LINES = 3
MAX_LINES = 2000  # Of each side. Comparing is quadratic at worst.
LABELS = {
    "input_schema": "Parameters",
    "config": "Endpoint",
    "auth": "Authentication",
    "timeout_seconds": "Timeout, in seconds",
}
LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")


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


def _fields(tool: Definition | JSONObject) -> JSONObject:
    return vars(tool) if isinstance(tool, Definition) else tool


def differences(old: Definition | JSONObject, new: Definition | JSONObject) -> list[Change]:
    """One entry for each top-level field that differs."""
    before, after = _fields(old), _fields(new)
    return [
        Change(label_of(key), diff_lines(before.get(key), after.get(key)))
        for key in changed_fields(before, after)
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


def breaking_changes(old: Definition | JSONObject, new: Definition | JSONObject) -> list[str]:
    """Why a call that the old version accepts could be refused by the new one. Each is a sentence."""
    before, after = (_fields(each).get("input_schema") for each in (old, new))
    return (
        list(dict.fromkeys(_Comparison(before, after).breaks(before, after, ""))) if before and after else []
    )


class _Comparison:
    def __init__(self, old_root: JSONObject, new_root: JSONObject) -> None:
        self._roots = (old_root, new_root)
        self._seen: set[tuple[int, int]] = set()  # Schemas can be cyclic.

    def breaks(self, old: JSON, new: JSON, path: str) -> Iterator[str]:
        if not isinstance(new, dict) or (isinstance(old, dict) and (id(old), id(new)) in self._seen):
            return
        self._seen.add((id(old), id(new)))
        before, after = _summary(old, self._roots[0]), _summary(new, self._roots[1])
        if path:
            yield from (f"{path} {reason}." for reason in _narrowings(before, after))
        prefix = f"{path}." if path else ""
        for name in after["required"]:
            if name not in before["required"] and "default" not in _summary(
                after["properties"].get(name), self._roots[1]
            ):
                now = "now required" if name in before["properties"] else "a new required parameter"
                yield f"{prefix}{name} is {now}."
        for name, child in before["properties"].items():
            if name in after["properties"]:
                yield from self.breaks(child, after["properties"][name], prefix + name)
            else:
                yield f"{prefix}{name} was removed."
        if "items" in after:
            yield from self.breaks(before.get("items"), after["items"], f"{path}[]")


def _summary(schema: JSON, root: JSONObject) -> JSONObject:
    """One flat schema for a value, with references and branches folded in."""
    certain, possible = alternatives(schema, root, ("allOf",)), alternatives(schema, root)
    summary = {key: value for part in reversed(certain) for key, value in part.items()}
    choices = [part.get("enum", [part.get("const")]) for part in possible if part.keys() & {"enum", "const"}]
    values = [value for choice in choices for value in choice]
    return summary | {
        "type": {name for part in possible for name in types_in(part)},
        "enum": [jsontext.dumps(value) for value in values],
        "properties": {
            name: child for part in possible for name, child in part.get("properties", {}).items()
        },
        "required": [name for part in certain for name in part.get("required", ())],
    }


def _narrowings(before: JSONObject, after: JSONObject) -> Iterator[str]:
    accepted = after["type"] | ({"integer"} if "number" in after["type"] else set())
    if accepted and not (before["type"] and before["type"] <= accepted):
        was, now = (" or ".join(sorted(each["type"])) or "any type" for each in (before, after))
        yield f"changed from {was} to {now}"
        return
    if after["enum"] and not before["enum"]:
        yield f"now allows only {', '.join(after['enum'])[:300]}"
    elif after["enum"] and (lost := sorted(set(before["enum"]) - set(after["enum"]))):
        yield f"no longer allows {', '.join(lost)[:300]}"
    for keyword in (*LOWER_BOUNDS, *UPPER_BOUNDS):
        sign = 1 if keyword in LOWER_BOUNDS else -1
        if keyword in after and (keyword not in before or sign * after[keyword] > sign * before[keyword]):
            yield f"has a stricter {keyword}: {jsontext.dumps(after[keyword])}"
    for keyword in ("pattern", "format", "multipleOf", "uniqueItems"):
        if after.get(keyword) and after[keyword] != before.get(keyword):
            yield f"has a new {keyword}: {after[keyword]}"
    if after.get("additionalProperties") is False and before.get("additionalProperties") is not False:
        yield "no longer allows other fields"
