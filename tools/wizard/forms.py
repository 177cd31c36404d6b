"""The parts of the wizard that every kind shares. Each reads and writes a draft as a kind's form does."""

from typing import Any

from django import forms

from hive.common.errors import Invalid
from hive.common.jsontext import JSONObject
from hive.common.validation import check_size
from tools.kinds.base import Definition, KindForm
from tools.kinds.registry import creatable_kinds
from tools.limits import MAX_CALL_SECONDS, MAX_DEFINITION_BYTES
from tools.schemas.checking import check_schema
from tools.widgets import JSONObjectField, mono_input


class BasicsForm(KindForm):
    template_name = "tools/wizard/basics.html"

    name = forms.CharField(
        widget=mono_input("get_stock_price"),
        help_text="What agents call it: letters, digits and underscores. It cannot change later.",
        error_messages={"required": "Give the tool a name."},
    )
    display_name = forms.CharField(
        required=False, max_length=200, widget=forms.TextInput({"placeholder": "Stock Price Lookup"})
    )
    description = forms.CharField(
        required=False,
        max_length=20_000,
        widget=forms.Textarea({"rows": 3, "class": "grows"}),
        help_text="The model reads this to decide when to call the tool. Say what it does and what it returns.",
    )
    kind = forms.ChoiceField()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["name"].widget.attrs["autofocus"] = not self["name"].value()
        self.kinds = creatable_kinds()
        self.fields["kind"].choices = [(kind.name, kind.label) for kind in self.kinds]  # type: ignore[attr-defined]

    def initial_values(self) -> JSONObject:
        return self.draft

    def definition_fields(self) -> JSONObject:
        description = self.cleaned_data["description"].replace("\r\n", "\n")
        before = self.draft.get("description", "")
        unedited = description == before.replace("\r\n", "\n").strip()
        return self.cleaned_data | {"description": before if unedited else description}


class TimeoutForm(KindForm):
    timeout_seconds = forms.FloatField(
        label="Timeout, in seconds",
        required=False,
        min_value=0.001,
        max_value=MAX_CALL_SECONDS,
        widget=forms.NumberInput({"class": "short"}),
        help_text="For the whole call, retries included.",
    )

    def initial_values(self) -> JSONObject:
        return {"timeout_seconds": self.draft.get("timeout_seconds", Definition.timeout_seconds)}

    def definition_fields(self) -> JSONObject:
        seconds = self.cleaned_data["timeout_seconds"] or Definition.timeout_seconds
        return {"timeout_seconds": seconds if seconds % 1 else int(seconds)}


class OutputForm(KindForm):
    output_schema = JSONObjectField(
        label="Output schema, as JSON Schema",
        rows=4,
        help_text="Optional. A result that does not match it is an error, and MCP clients get structured content.",
    )

    def initial_values(self) -> JSONObject:
        return {"output_schema": self.draft.get("output_schema")}

    def clean_output_schema(self) -> JSONObject | None:
        if schema := self.cleaned_data["output_schema"]:
            try:
                check_size(schema, "output_schema", MAX_DEFINITION_BYTES)
                check_schema(schema, "output_schema")
            except Invalid as problem:
                raise forms.ValidationError(f"The schema: {problem.fields['output_schema']}") from None
        return schema or None

    def definition_fields(self) -> JSONObject:
        return self.cleaned_data
