"""Run Test's input: a form made from the tool's schema, or the same arguments as JSON."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.forms.boundfield import BoundField

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from tools.schemas.arguments import types_in
from tools.schemas.walking import alternatives
from tools.widgets import PLAIN_TYPING, JSONObjectField
from tools.wizard.steps import ARGUMENTS

LONG_TEXTS = {"body", "code", "content", "message", "prompt", "sql", "text"}


class ArgumentField(forms.Field):
    """Left empty, the argument is left out. It refuses little: a test should meet the tool's own checks."""

    def __init__(self, name: str, schema: JSON, root: JSONObject, value: JSON) -> None:
        parts = alternatives(schema, root)
        facts = {key: fact for part in reversed(parts) for key, fact in part.items()}
        types = {each for part in parts for each in types_in(part)} - {"null"}
        self.is_text = types == {"string"} and "enum" not in facts
        self.is_structure = bool(types) and types <= {"array", "object"}
        self.type_name = " or ".join(sorted(types)) or "any type"
        self.is_needed = name in root.get("required", ())
        self.options = facts.get("enum") or ([True, False] if types == {"boolean"} else [])

        example = (
            next(iter(facts.get("examples") or ()), None) if isinstance(facts.get("examples"), list) else None
        )
        hint = {"array": "[]", "object": "{}"}.get(self.type_name, "")
        if "default" in facts:
            hint = f"Default: {_label(facts['default'])}"
        elif example is not None:
            hint = f"For example: {_label(example)}"
        attributes = {"class": "mono", "placeholder": hint, **PLAIN_TYPING}
        is_long = name in LONG_TEXTS or facts.get("maxLength", 0) > 2000 or "\n" in str(value)
        widget: forms.Widget = forms.TextInput(attributes)
        if self.options:
            choices = [(jsontext.dumps(option), _label(option)) for option in self.options]
            widget = forms.Select(choices=[("", hint or "Not set"), *choices])
        elif self.is_structure or (self.is_text and is_long):
            widget = forms.Textarea(attributes | {"class": "mono grows", "rows": 2})
        super().__init__(label=name, required=False, widget=widget, help_text=facts.get("description", ""))

    def text_for(self, value: JSON) -> str:
        return value if self.is_text and isinstance(value, str) else jsontext.dumps(value)

    def can_hold(self, value: JSON) -> bool:
        if self.options:
            return jsontext.dumps(value) in map(jsontext.dumps, self.options)
        return not self.is_text or (isinstance(value, str) and value != "" and not {"\r", "\0"} & set(value))

    def to_python(self, text: str | None) -> list[JSON]:
        """The value in a list, or an empty list, because null is a value too."""
        if self.is_text or not text or not text.strip():
            return [text.replace("\r\n", "\n")] if text and self.is_text else []
        try:
            return [jsontext.loads(text)]
        except ValueError as error:
            if self.is_structure:
                raise forms.ValidationError(f"This is not valid JSON: {error}.") from None
            return [text]


def _label(value: JSON) -> str:
    return value if isinstance(value, str) and value else jsontext.dumps(value)


class ArgumentsForm(forms.Form):
    template_name = "tools/testing/arguments.html"
    prefix = ARGUMENTS

    context = JSONObjectField(
        rows=2,
        placeholder='{"user_id": "u_1"}',
        help_text="What a caller sends beside the arguments, for templates, code and conditions to read.",
    )

    def __init__(
        self,
        schema: JSONObject,
        data: Mapping[str, Any] | None = None,
        *,
        arguments: JSON = None,
        context: JSONObject | None = None,
        as_json: bool = False,
    ) -> None:
        super().__init__(data, initial={"context": context or None})
        self.schema = schema
        given = arguments if isinstance(arguments, dict) else {}
        self.parameters = {
            name: ArgumentField(
                name, child, schema, (data or {}).get(f"{ARGUMENTS}-p-{name}", given.get(name))
            )
            for name, child in schema.get("properties", {}).items()
        }
        fits = all(name in self.parameters and self.parameters[name].can_hold(given[name]) for name in given)
        self.as_json = f"{ARGUMENTS}-json" in data if data else as_json or not fits
        self.is_forced_to_json = not data and not as_json and not fits
        if self.as_json:
            self.fields["json"] = JSONObjectField(label="Arguments, as JSON", rows=6, initial=given)
        else:
            for name, field in self.parameters.items():
                self.fields[f"p-{name}"] = field
                field.initial = field.text_for(given[name]) if name in given else ""

    @classmethod
    def resumed(cls, schema: JSONObject, data: Mapping[str, Any] | None) -> "ArgumentsForm":
        """What was typed earlier, as a form if it fits one."""
        form = cls(schema, data)
        return form.switched(as_json=False) if form.is_valid() else form

    def switched(self, as_json: bool) -> "ArgumentsForm":
        return ArgumentsForm(
            self.schema, arguments=self.arguments(), context=self.cleaned_data["context"], as_json=as_json
        )

    def parameter_fields(self) -> list[BoundField]:
        return [self[f"p-{name}"] for name in self.parameters]

    def arguments(self) -> JSONObject:
        if self.as_json:
            return self.cleaned_data["json"] or {}
        return {name: value for name in self.parameters for value in self.cleaned_data[f"p-{name}"]}
