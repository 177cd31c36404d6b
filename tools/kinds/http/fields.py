"""Named values: the entries of a query or of a form."""

from collections.abc import Collection, Mapping
from urllib.parse import unquote_plus

from hive.common.jsontext import JSON, JSONObject
from tools.kinds.http.styles import PLAIN, Style, pairs
from tools.kinds.http.values import bad_argument
from tools.outbound.urls import encode, escape_unsafe
from tools.templating import DataTemplate, Lookup, Placeholder, Template, as_text


class Fields:
    def __init__(
        self, text: str, named: JSONObject, parameters: Collection[str], styles: Mapping[str, Style]
    ) -> None:
        """`text` is written as in a URL, `q={{q}}&limit=10`. `named` holds more entries, not yet encoded."""
        self._styles = styles
        self._entries: list[tuple[str, Template | DataTemplate, Style]] = []
        for entry in filter(None, text.split("&")):
            key, _, value = entry.partition("=")
            if Template(value, parameters).sole:
                self._add(unquote_plus(key), value, parameters)
            else:
                self._entries.append((unquote_plus(key), Template(entry, parameters, escape_unsafe), PLAIN))
        for key, value in named.items():
            self._add(key, value, parameters)
        self.keys = {key for key, _, _ in self._entries}
        self.placeholders = [found for _, template, _ in self._entries for found in template.placeholders]

    def _add(self, key: str, value: JSON, parameters: Collection[str]) -> None:
        template = DataTemplate(value, parameters)
        names = [found.name for found in template.placeholders]
        style = self._styles.get(names[0], PLAIN) if len(names) == 1 else PLAIN
        if isinstance(value, dict | list):  # It is written out, so only its key names it.
            style = self._styles.get(key, style)
        self._entries.append((key, template, style))

    def encoded(self, lookup: Lookup, extra: JSONObject, reserved: Collection[str] = ()) -> list[str]:
        """`extra` holds arguments to add under their own names. `reserved` keys are set elsewhere."""

        def write(found: Placeholder) -> str:
            return encode(as_text(lookup(found)))

        entries = []
        for key, template, style in self._entries:
            if isinstance(template, Template):
                entries.append(template.render(write))
            else:
                entries += self._spread(key, template.fill(lookup), style, reserved)
        for key, value in extra.items():
            self._refuse_taken(key, reserved)
            entries += self._spread(key, value, self._styles.get(key, PLAIN), reserved)
        return entries

    def _spread(self, key: str, value: JSON, style: Style, reserved: Collection[str]) -> list[str]:
        found = pairs(key, value, style)
        if style.style == "form" and style.explode and isinstance(value, dict):
            for name in value.keys() - {key}:
                self._refuse_taken(name, reserved)
        return [f"{encode(name)}={text}" for name, text in found]

    def _refuse_taken(self, name: str, reserved: Collection[str]) -> None:
        if name in self.keys or name in reserved:
            raise bad_argument(name, "is set by the tool itself, so leave it out")
