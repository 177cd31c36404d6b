"""A form field of name and value rows, for headers and queries."""

import re
from collections.abc import Mapping
from typing import Any

from django import forms

from hive.common.jsontext import JSON, JSONObject
from tools.templating import as_text

Rows = list[tuple[str, str]]


class RowsWidget(forms.Widget):
    template_name = "tools/kinds/rows.html"
    use_fieldset = True

    def format_value(self, value: JSON) -> JSON:
        rows = value if isinstance(value, list) else rows_of(value)
        return rows or [("", "")]

    def value_from_datadict(self, data: Mapping[str, Any], files: object, name: str) -> Rows:
        numbers = sorted(
            int(match[1]) for key in data if (match := re.fullmatch(rf"{name}-(\d{{1,6}})-name", key))
        )
        rows = [
            (data[f"{name}-{n}-name"].strip(), data.get(f"{name}-{n}-value", "").strip()) for n in numbers
        ]
        return [row for row in rows if any(row)]

    def value_omitted_from_data(self, data: Mapping[str, Any], files: object, name: str) -> bool:
        return False


class RowsField(forms.Field):
    """Cleans to an object. With `repeats`, rows of one name become a list."""

    def __init__(self, *, noun: str, example: tuple[str, str], repeats: bool = False, **options: Any) -> None:
        widget = RowsWidget({"noun": noun, "example_name": example[0], "example_value": example[1]})
        super().__init__(required=False, widget=widget, **options)
        self.repeats = repeats

    def to_python(self, value: Rows | None) -> JSONObject:
        grouped: dict[str, list[str]] = {}
        for name, text in value or []:
            if not name:
                raise forms.ValidationError("One row has a value but no name. Name it, or remove it.")
            if name in grouped and not self.repeats:
                raise forms.ValidationError(f"{name} is there twice. Keep one of them.")
            grouped.setdefault(name, []).append(text)
        return {name: texts if len(texts) > 1 else texts[0] for name, texts in grouped.items()}


def rows_of(named: JSON) -> Rows:
    return [
        (name, as_text(item))
        for name, value in (named if isinstance(named, dict) else {}).items()
        for item in (value if isinstance(value, list) else [value])
    ]


def keeping_types(cleaned: JSONObject, before: JSON) -> JSONObject:
    """A row that was not edited keeps its value as it was, such as the number 10."""
    before = before if isinstance(before, dict) else {}
    return {
        name: before[name] if name in before and _as_posted(before[name]) == _as_posted(value) else value
        for name, value in cleaned.items()
    }


def _as_posted(value: JSON) -> list[str]:
    """An input drops line ends, and the widget strips what is left."""
    return [re.sub("[\r\n]", "", text).strip() for _, text in rows_of({"": value})]
