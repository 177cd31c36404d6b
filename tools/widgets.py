"""Form controls that several of the tools' pages use."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from django import forms
from django.utils.html import format_html_join

from hive.common import jsontext
from hive.common.jsontext import JSONObject

PLAIN_TYPING = {"spellcheck": "false", "autocomplete": "off", "autocapitalize": "off"}
MONO = {"class": "mono", **PLAIN_TYPING}


class CodeEditor(forms.Textarea):
    """A textarea with highlighting, line numbers and indentation. `rows` in `attrs` is its least height."""

    template_name = "tools/widgets/code_editor.html"

    def __init__(
        self, language: Literal["javascript", "python", "sql", "json"], attrs: dict[str, Any] | None = None
    ) -> None:
        super().__init__({"rows": 8, "data-language": language, **PLAIN_TYPING, **(attrs or {})})

    def value_from_datadict(self, data: Mapping[str, Any], files: Any, name: str) -> Any:
        """Browsers send CRLF for every line end."""
        text = data.get(name)
        return text.replace("\r\n", "\n") if isinstance(text, str) else text


class NamePicker(forms.Widget):
    """A list of names: the chosen ones as ticked boxes, and a field that suggests more but takes any."""

    template_name = "tools/widgets/name_picker.html"

    def __init__(self, placeholder: str) -> None:
        super().__init__({"placeholder": placeholder, **PLAIN_TYPING})
        self.suggestions: Iterable[str] = ()

    def format_value(self, value: Any) -> Any:
        return value if isinstance(value, list) else []

    def get_context(self, name: str, value: Any, attrs: dict[str, Any] | None) -> dict[str, Any]:
        # A template's loop is too slow for thousands of tools.
        options = format_html_join("", '<option value="{}">', ((each,) for each in self.suggestions))
        return super().get_context(name, value, attrs) | {"options": options}

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[str]:
        typed = data.getlist(name) if hasattr(data, "getlist") else data.get(name, [])
        return list(
            dict.fromkeys(re.findall(r"[^\s,]+", typed if isinstance(typed, str) else " ".join(typed)))
        )


def mono_input(placeholder: str = "", **attributes: Any) -> forms.TextInput:
    return forms.TextInput({**MONO, "placeholder": placeholder, **attributes})


def read_json_object(text: str) -> JSONObject:
    try:
        value = jsontext.loads(text)
    except ValueError as error:
        raise forms.ValidationError(f"This is not valid JSON: {error}.") from None
    if not isinstance(value, dict):
        raise forms.ValidationError("This must be a JSON object, in braces.")
    return value


class JSONObjectField(forms.Field):
    """Cleans to an object, or to None when it is left empty."""

    def __init__(self, *, rows: int, placeholder: str = "", **options: Any) -> None:
        widget = CodeEditor("json", {"rows": rows, "placeholder": placeholder})
        super().__init__(required=False, widget=widget, **options)

    def prepare_value(self, value: Any) -> Any:
        return jsontext.pretty(value) if isinstance(value, dict) else value

    def to_python(self, value: str | None) -> JSONObject | None:
        return read_json_object(value) if value and value.strip() else None
