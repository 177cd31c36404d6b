from typing import Any

from django import forms
from django.forms.boundfield import BoundField

from hive.common import jsontext
from hive.common.jsontext import JSONObject
from tools.widgets import PLAIN_TYPING, CodeEditor


def mono_input(placeholder: str = "", **attributes: Any) -> forms.TextInput:
    return forms.TextInput({"class": "mono", "placeholder": placeholder, **PLAIN_TYPING, **attributes})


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


def is_filled(*fields: BoundField) -> bool:
    return any(field.errors or field.value() for field in fields)
