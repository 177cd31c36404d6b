"""`{{name}}` placeholders. A template is read once, and the values put into it are never read again."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from typing import Final

from hive.common import jsontext
from hive.common.jsontext import JSON

# `{{{{` stands for a literal `{{`.
PLACEHOLDER = re.compile(r"\{\{\{\{|\{\{\s*([^\s{}\"'/?#&=\\]+)\s*\}\}")
_JSON_STRING_OR_PLACEHOLDER = re.compile(rf'"(?:[^"\\]|\\.)*+"?|{PLACEHOLDER.pattern}', re.DOTALL)
ABSENT: Final = object()  # A parameter that the caller left out.


class Source(Enum):
    PARAMETER = "parameter"
    VARIABLE = "vars"
    CONTEXT = "context"
    AGENT = "agent"
    SECRET = "secret"


@dataclass(frozen=True, slots=True)
class Placeholder:
    name: str  # As written.
    source: Source
    path: tuple[str, ...]  # The keys that lead to the value within its source.

    @classmethod
    def named(cls, name: str, parameters: Collection[str]) -> "Placeholder":
        first, *rest = name.split(".")
        # These come first, so that declaring a parameter cannot hand one of them to the model.
        if rest and first == "vars":
            return cls(name, Source.VARIABLE, (".".join(rest),))
        if rest and first in ("context", "agent"):
            return cls(name, Source(first), tuple(rest))
        if name in parameters:
            return cls(name, Source.PARAMETER, (name,))
        if first in parameters:
            return cls(name, Source.PARAMETER, (first, *rest))
        return cls(name, Source.SECRET, (name,))

    def __str__(self) -> str:
        return "{{" + self.name + "}}"


Lookup = Callable[[Placeholder], JSON]


class Template:
    __slots__ = ("parts", "placeholders", "sole")

    def __init__(self, text: str, parameters: Collection[str], literal: Callable[[str], str] = str) -> None:
        """`literal` encodes the fixed text, once."""
        self.parts: list[str | Placeholder] = []
        for index, piece in enumerate(PLACEHOLDER.split(text)):
            if index % 2 and piece:
                self.parts.append(Placeholder.named(piece, parameters))
            elif piece != "":
                self.parts.append(literal(piece or "{{"))
        self.placeholders = [part for part in self.parts if isinstance(part, Placeholder)]
        # The placeholder, if the template is nothing else.
        self.sole = self.placeholders[0] if len(self.placeholders) == len(self.parts) == 1 else None

    def render(self, write: Callable[[Placeholder], str]) -> str:
        return "".join([part if isinstance(part, str) else write(part) for part in self.parts])

    def text(self, lookup: Lookup) -> str:
        return self.render(lambda placeholder: as_text(lookup(placeholder)))


class DataTemplate:
    """JSON whose strings are templates. It is filled in as data, so no value can change its shape."""

    def __init__(self, data: JSON, parameters: Collection[str]) -> None:
        self.placeholders: list[Placeholder] = []
        self._root = self._compile(data, parameters)

    def _compile(self, data: JSON, parameters: Collection[str]) -> JSON:
        if isinstance(data, dict):
            return {key: self._compile(value, parameters) for key, value in data.items()}
        if isinstance(data, list):
            return [self._compile(item, parameters) for item in data]
        if not isinstance(data, str):
            return data
        template = Template(data, parameters)
        self.placeholders += template.placeholders
        return template if template.placeholders else template.render(str)

    def fill(self, lookup: Lookup) -> JSON:
        """A field or item that holds nothing but absent parameters is left out. The whole may be ABSENT."""
        return _fill(self._root, lookup)

    def document(self, lookup: Lookup) -> JSON:
        """As `fill`, but an outermost object or array stays, however empty."""
        filled = self.fill(lookup)
        return type(self._root)() if filled is ABSENT and isinstance(self._root, dict | list) else filled


def _fill(node: JSON, lookup: Lookup) -> JSON:
    if isinstance(node, Template):
        return lookup(node.sole) if node.sole else node.text(lookup)
    # One that ends up empty is left out too: to most services, `"labels": []` says to remove them all.
    if node and isinstance(node, dict):
        fields = {key: value for key, child in node.items() if (value := _fill(child, lookup)) is not ABSENT}
        return fields or ABSENT
    if node and isinstance(node, list):
        return [value for child in node if (value := _fill(child, lookup)) is not ABSENT] or ABSENT
    return node


def as_text(value: JSON) -> str:
    if isinstance(value, str):
        return value
    if value is None or value is ABSENT:
        return ""
    if isinstance(value, float):  # No service has a /pots/4.0, and many read an amount of 1e-05 as 1.
        return format(Decimal(repr(value)).normalize(), "f")
    return jsontext.dumps(value)


def placeholder(name: str) -> str:
    return "{{" + name + "}}"


def literal(text: str) -> str:
    """A template that renders as exactly this text."""
    return text.replace("{{", "{{{{")


def keys_in(data: JSON) -> Iterator[str]:
    if isinstance(data, dict):
        yield from data
    if isinstance(data, dict | list):
        for child in data.values() if isinstance(data, dict) else data:
            yield from keys_in(child)


def replace_text(data: JSON, old: str, new: str) -> JSON:
    if isinstance(data, dict):
        return {key: replace_text(value, old, new) for key, value in data.items()}
    if isinstance(data, list):
        return [replace_text(item, old, new) for item in data]
    return data.replace(old, new) if isinstance(data, str) else data


def parse_typed_json(text: str) -> JSON:
    """JSON as people type it, where `{"tags": {{tags}}}` needs no quotes. Raises ValueError."""
    return jsontext.loads(
        _JSON_STRING_OR_PLACEHOLDER.sub(
            lambda match: f'"{placeholder(match[1])}"' if match[1] else match[0], text
        )
    )
