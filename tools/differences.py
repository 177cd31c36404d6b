"""What changed between two definitions, for people to read, and which changes break callers."""

from collections.abc import Iterator
from dataclasses import asdict
from difflib import SequenceMatcher
from typing import NamedTuple

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from tools.kinds.base import Definition
from tools.schemas.arguments import TYPES
from tools.schemas.walking import alternatives

CONTEXT_LINES = 3
MAX_LINES = 2000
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


def differences(old: Definition | JSONObject, new: Definition | JSONObject) -> list[Change]:
    """One entry for each top-level field that differs."""
    before, after = (asdict(each) if isinstance(each, Definition) else each for each in (old, new))
    return [
        Change(label_of(key), diff_lines(before.get(key), after.get(key)))
        for key in changed_fields(before, after)
    ]


def diff_lines(old: JSON, new: JSON) -> list[Line]:
    before, after = ([] if value in (None, "") else list(outline(value)) for value in (old, new))
    lines: list[Line] = []
    for group in SequenceMatcher(None, before, after).get_grouped_opcodes(CONTEXT_LINES):
        if lines or group[0][1]:
            lines.append(Line("gap", "⋯"))
        for action, start, end, new_start, new_end in group:
            lines += [Line("same" if action == "equal" else "removed", text) for text in before[start:end]]
            if action != "equal":
                lines += [Line("added", text) for text in after[new_start:new_end]]
    if len(lines) > MAX_LINES:
        lines[MAX_LINES:] = [Line("gap", f"⋯ and {len(lines) - MAX_LINES:,} more lines")]
    return lines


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
                yield f"{head} {jsontext.dumps(child)}"
    else:
        yield jsontext.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)


def breaking_changes(old: Definition, new: Definition) -> list[str]:
    """Why a call that the old version accepts could be refused by the new one. Each is a sentence."""
    comparison = _Comparison(old.input_schema, new.input_schema)
    return list(dict.fromkeys(comparison.breaks(old.input_schema, new.input_schema, "")))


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
    summary = {key: value for part in reversed(possible) for key, value in part.items()}
    types: set[str] = set()
    choices = [part.get("enum", [part.get("const")]) for part in possible if part.keys() & {"enum", "const"}]
    for part in possible:
        declared = part.get("type", [])
        types.update([declared] if isinstance(declared, str) else declared)
    values = [value for choice in choices for value in choice]
    return summary | {
        "type": types or {TYPES[type(value)] for value in values},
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
