"""JSON or YAML, read into plain JSON values."""

import math
import re
from dataclasses import dataclass
from typing import Any

import yaml

from hive.common import jsontext
from hive.common.errors import Invalid, TooLarge
from hive.common.jsontext import JSON, JSONObject
from hive.common.text import decode, without_fence
from tools.limits import MAX_UPLOAD_BYTES, MB

MAX_DEPTH = 200
# What aliases may add to a document, counting each value and each character of text.
MAX_ALIASED_SIZE = 2 * MAX_UPLOAD_BYTES
VALUE_SIZE = 20
# YAML 1.2's core schema. PyYAML's own is 1.1, where NO is false, 1:30 is 90 and 2024-01-31 is a date.
_CONSTANTS: JSONObject = {"": None, "~": None} | {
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


def load(source: str | bytes, *, unique_keys: bool = False) -> JSON:
    """Raises Invalid, with the line, for what is neither JSON nor YAML.

    Published documents often repeat a YAML key, and the last wins. `unique_keys` refuses that.
    """
    text = without_fence(as_source(source))
    if not text.lstrip().startswith(("{", "[")):
        return _load_yaml(text, _CONSTANTS, unique_keys)
    try:
        document = jsontext.loads(text)
    except ValueError as error:
        try:
            # YAML's flow style also covers trailing commas and, with None, what Python prints.
            return _load_yaml(text, _CONSTANTS | {"None": None}, unique_keys)
        except Invalid:
            raise Invalid(f"This is not valid JSON: {error}.") from None
    if jsontext.deeper_than(document, MAX_DEPTH):
        raise _too_deep()
    return document


def _load_yaml(text: str, constants: JSONObject, unique_keys: bool) -> JSON:
    try:
        try:
            return _Builder(constants, unique_keys).build(text)
        except yaml.YAMLError:
            if not re.search(r"(?m)^ *\t", text):
                raise
            # YAML forbids indenting with tabs, and editors do it all the same.
            return _Builder(constants, unique_keys).build(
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
    keys: set[str] | None = None  # Those written in it, and not merged into it.
    # Its text if it is a float, and likewise by index or key for the floats in it.
    written: Any = None


class _Builder:
    """Builds values straight from the parser's events: no recursion, no tags, and aliases are weighed."""

    def __init__(self, constants: JSONObject, unique_keys: bool) -> None:
        self._constants, self._unique_keys = constants, unique_keys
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
                self._add(self._closed(), event)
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
        value = self._constants.get(text, _number(text)) if typed and not is_key else text
        written = text if isinstance(value, float) else None
        self._add(_Node(value, event.anchor, VALUE_SIZE + len(text), written=written), event)

    def _closed(self) -> _Node:
        node = self._open.pop()
        if node.written and isinstance(node.value, dict):
            _restore_text(node.value, node.written, [outer.key for outer in self._open[-2:]])
            node.written = None
        return node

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
        if node.written:
            parent.written = parent.written or {}
            parent.written[len(parent.value) if isinstance(parent.value, list) else parent.key] = node.written
        if isinstance(parent.value, list):
            parent.value.append(node.value)
        elif parent.key is None:
            if isinstance(node.value, dict | list):
                raise Invalid(
                    f"Line {_line(event)} has a key that is not text. Put quotes around any {{{{name}}}}."
                )
            parent.key = str(node.value)
            if self._unique_keys and parent.key != "<<":
                parent.keys = parent.keys or set()
                if parent.key in parent.keys:
                    raise Invalid(f"Line {_line(event)} gives {parent.key[:100]} a second time. Keep one.")
                parent.keys.add(parent.key)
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


def _restore_text(values: JSONObject, written: dict[str, Any], place: list[str | None]) -> None:
    """Where text is wanted, an unquoted version 1.10 must not become 1.1."""
    is_text = values.get("type") == "string" or place[0] == "variables"  # A schema, or a server's variable.
    is_sent = place in (["config", "headers"], ["config", "query"])
    for key, texts in written.items():
        if isinstance(texts, str):
            if (is_text and key in ("default", "const")) or (is_sent and texts.endswith("0")):
                values[key] = texts
        elif is_text and key == "enum" and isinstance(values[key], list):
            values[key] = [texts.get(at, item) for at, item in enumerate(values[key])]


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1


def _number(text: str) -> JSON:
    """A number with a leading zero, such as a postcode, stays text."""
    match = _NUMBER.fullmatch(text)
    if not match:
        return text
    number = float(text) if match["real"] else int(text)
    return number if math.isfinite(number) else text
