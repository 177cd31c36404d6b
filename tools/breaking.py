"""Which changes to a tool's parameters would break its callers."""

from collections.abc import Iterator

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from tools.differences import fields_of
from tools.kinds.base import Definition
from tools.schemas.arguments import types_in
from tools.schemas.walking import alternatives

LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")


def breaking_changes(old: Definition | JSONObject, new: Definition | JSONObject) -> list[str]:
    """Why a call that the old version accepts could be refused by the new one. Each is a sentence."""
    before, after = (fields_of(each).get("input_schema") for each in (old, new))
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
