"""Form controls that several of the tools' pages use."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from django import forms
from django.utils.html import format_html_join

PLAIN_TYPING = {"spellcheck": "false", "autocomplete": "off", "autocapitalize": "off"}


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
