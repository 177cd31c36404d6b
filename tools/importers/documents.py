"""JSON or YAML, read into plain JSON values."""

import math
import re
from dataclasses import dataclass

import yaml

from hive.common import jsontext
from hive.common.errors import Invalid, TooLarge
from hive.common.jsontext import JSON
from hive.common.text import decode, without_fence
from tools.limits import MAX_UPLOAD_BYTES, MB

MAX_DEPTH = 200
# What aliases may add to a document, counting each value and each character of text.
MAX_ALIASED_SIZE = 2 * MAX_UPLOAD_BYTES
VALUE_SIZE = 20
# YAML 1.2's core schema. PyYAML's own is 1.1, where NO is false, 1:30 is 90 and 2024-01-31 is a date.
_CONSTANTS = {"": None, "~": None} | {
    spelling: value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spelling in (word, word.title(), word.upper())
}
_NUMBER = re.compile(
    r"[-+]?(?:(?:0|[1-9][0-9]{0,99})|(?P<real>(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?))"
)
_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def as_source(source: str | bytes) -> str:
    """The text of an upload or a paste, with plain line ends. Raises TooLarge."""
    if len(source) > MAX_UPLOAD_BYTES:
        raise TooLarge(f"This is larger than the limit of {MAX_UPLOAD_BYTES // MB} MB.")
    text = source if isinstance(source, str) else decode(source)
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def load(source: str | bytes) -> JSON:
    """Raises Invalid, with the line, for what is neither JSON nor YAML."""
    text = without_fence(as_source(source))
    if not text.lstrip().startswith(("{", "[")):
        return _load_yaml(text)
    try:
        document = jsontext.loads(text)
    except ValueError as error:
        try:
            return _load_yaml(text)  # YAML's flow style also covers trailing commas and single quotes.
        except Invalid:
            raise Invalid(f"This is not valid JSON: {error}.") from None
    if jsontext.deeper_than(document, MAX_DEPTH):
        raise _too_deep()
    return document


def _load_yaml(text: str) -> JSON:
    try:
        try:
            return _Builder().build(text)
        except yaml.YAMLError:
            if not re.search(r"(?m)^ *\t", text):
                raise
            # YAML forbids indenting with tabs, and editors do it all the same.
            return _Builder().build(
                re.sub(r"(?m)^[ \t]+", lambda indent: indent[0].replace("\t", "  "), text)
            )
    except yaml.MarkedYAMLError as error:
        place = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise Invalid(f"This is not valid YAML or JSON: {error.problem}{place}.") from None
    except (yaml.YAMLError, UnicodeError):
        raise Invalid("This is not YAML or JSON: it holds characters that are not text.") from None


def _too_deep() -> Invalid:
    return Invalid(f"This document is nested deeper than the limit of {MAX_DEPTH} levels.")


@dataclass(slots=True)
class _Node:
    value: JSON
    anchor: str | None = None
    size: int = VALUE_SIZE  # With every alias written out.
    depth: int = 0
    key: str | None = None  # In a mapping, the key that awaits its value.


class _Builder:
    """Builds values straight from the parser's events: no recursion, no tags, and aliases are weighed."""

    def __init__(self) -> None:
        self._open = [_Node([])]
        self._anchors: dict[str, _Node] = {}
        self._aliased = 0

    def build(self, text: str) -> JSON:
        for event in yaml.parse(text, _Parser):
            if isinstance(event, yaml.ScalarEvent):
                self._scalar(event)
            elif isinstance(event, yaml.CollectionStartEvent):
                if len(self._open) > MAX_DEPTH:
                    raise _too_deep()
                self._open.append(
                    _Node({} if isinstance(event, yaml.MappingStartEvent) else [], event.anchor)
                )
            elif isinstance(event, yaml.CollectionEndEvent):
                self._add(self._open.pop(), event)
            elif isinstance(event, yaml.AliasEvent):
                self._alias(event)
        documents = [document for document in self._open[0].value if document is not None]
        if len(documents) > 1:
            raise Invalid("This file holds several YAML documents, separated by ---. Use one at a time.")
        return documents[0] if documents else None

    def _scalar(self, event: yaml.ScalarEvent) -> None:
        parent, text = self._open[-1], event.value
        is_key = isinstance(parent.value, dict) and parent.key is None
        typed = event.implicit[0] or (event.tag or "").endswith((":int", ":float", ":bool", ":null"))
        value = _typed(text) if typed and not is_key else text
        self._add(_Node(value, event.anchor, VALUE_SIZE + len(text)), event)

    def _alias(self, event: yaml.AliasEvent) -> None:
        node = self._anchors.get(event.anchor or "")
        if node is None:
            raise Invalid(
                f"The YAML alias *{event.anchor} at line {_line(event)} has no anchor that ends before it."
            )
        self._aliased += node.size
        if self._aliased > MAX_ALIASED_SIZE:
            raise TooLarge(
                f"This document's YAML aliases expand past the limit of {MAX_ALIASED_SIZE // MB} MB."
            )
        if len(self._open) + node.depth > MAX_DEPTH:
            raise _too_deep()
        self._add(node, event)

    def _add(self, node: _Node, event: yaml.Event) -> None:
        if node.anchor:
            self._anchors[node.anchor] = node
        parent = self._open[-1]
        parent.size += node.size
        if node.depth >= parent.depth:
            parent.depth = node.depth + 1
        if isinstance(parent.value, list):
            parent.value.append(node.value)
        elif parent.key is None:
            if isinstance(node.value, dict | list):
                raise Invalid(
                    f"Line {_line(event)} has a key that is not text. Put quotes around any {{{{name}}}}."
                )
            parent.key = str(node.value)
        else:
            merged = node.value if isinstance(node.value, list) else [node.value]
            if parent.key == "<<" and all(isinstance(item, dict) for item in merged):
                for item in merged:
                    parent.value.update(
                        {key: value for key, value in item.items() if key not in parent.value}
                    )
            else:
                parent.value[parent.key] = node.value
            parent.key = None


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1


def _typed(text: str) -> JSON:
    """A number with a leading zero, such as a postcode, stays text."""
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    match = _NUMBER.fullmatch(text)
    if not match:
        return text
    number = float(text) if match["real"] else int(text)
    return number if math.isfinite(number) else text
