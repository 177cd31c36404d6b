"""The Parameters step: the builder's rows, or the same schema as JSON."""

from collections.abc import Iterator
from functools import cached_property

from django import forms
from django.http import QueryDict
from jsonschema import Draft7Validator

from hive.common import jsontext
from hive.common.errors import Invalid, Problem
from hive.common.jsontext import JSONObject
from hive.common.validation import check_size
from tools.kinds.base import KindForm
from tools.limits import MAX_DEFINITION_BYTES, MAX_NESTING
from tools.schemas.checking import PARAMETER_NAME, check_input_schema
from tools.widgets import JSONObjectField
from tools.wizard.rows import ROW_TYPES, TEXT_FIELDS, Row, hollow, rows_of, schema_of

NO_PARAMETERS = {"type": "object", "properties": {}}
MAX_ROW_DEPTH = MAX_NESTING // 2  # Each level of rows is two levels of JSON.
# As much of a row's hidden field as the builder reads. The schema as a whole is checked afterwards.
_READ = {
    "description": {"type": "string"},
    "enum": {"type": "array"},
    "properties": {"type": "object"},
    "required": {"type": "array", "items": {"type": "string"}},
}
_ROW_SCHEMA = {"type": ["object", "boolean"], "properties": _READ | {"items": {"properties": _READ}}}
ORIGINAL = Draft7Validator({"type": "array", "minItems": 2, "items": [{"type": "string"}, _ROW_SCHEMA]})


def check_parameters(schema: JSONObject) -> None:
    check_size(schema, "input_schema", MAX_DEFINITION_BYTES)
    check_input_schema(schema)


def _checked(schema: JSONObject) -> JSONObject:
    try:
        check_parameters(schema)
    except Invalid as problem:
        raise forms.ValidationError(f"The schema: {problem.fields['input_schema']}") from None
    return schema


class SchemaForm(KindForm):
    template_name = "tools/wizard/schema.html"

    input_schema = JSONObjectField(label="JSON Schema", rows=18)

    def initial_values(self) -> JSONObject:
        return {"input_schema": self.draft.get("input_schema") or NO_PARAMETERS}

    def clean_input_schema(self) -> JSONObject:
        schema = self.cleaned_data["input_schema"] or NO_PARAMETERS
        return _checked(schema if "type" in schema else {"type": "object", **schema})

    def definition_fields(self) -> JSONObject:
        return self.cleaned_data


class BuilderForm(KindForm):
    """The page lists each row's key in `row`, parents first. A row's fields are named `KEY-name` and so on."""

    template_name = "tools/wizard/builder.html"
    row_types = ROW_TYPES
    blank_row = Row(key="KEY")
    data: QueryDict

    @property
    def saved_schema(self) -> JSONObject:
        return self.draft.get("input_schema") or NO_PARAMETERS

    @cached_property
    def rows(self) -> list[Row]:
        if self.is_bound:
            return self._typed_rows()
        rows = rows_of(self.saved_schema)
        for number, row in enumerate(_walk(rows)):
            row.key = f"p{number}"
        return rows

    def _typed_rows(self) -> list[Row]:
        top: list[Row] = []
        places = {"": (top, 0)}
        for key in dict.fromkeys(self.data.getlist("row")):
            row = Row(key=key, required=f"{key}-required" in self.data)
            for name in TEXT_FIELDS:
                setattr(row, name, self.data.get(f"{key}-{name}", ""))
            try:
                row.original = jsontext.loads(self.data.get(f"{key}-original", "null"))
                siblings, depth = places[self.data.get(f"{key}-parent", "")]
                if row.original is not None and not ORIGINAL.is_valid(row.original):
                    raise ValueError
                if not key or not {row.type, row.item_type} <= {"", *ROW_TYPES}:
                    raise ValueError
            except (ValueError, KeyError):
                raise Problem("This form is damaged. Reload the page and try again.") from None
            if depth >= MAX_ROW_DEPTH:
                raise Problem(f"Parameters can be nested at most {MAX_ROW_DEPTH} deep. Remove a level.")
            siblings.append(row)
            places[key] = (row.children, depth + 1)
        return top

    def clean(self) -> JSONObject:
        schema = schema_of(self.rows, hollow(self.saved_schema))
        for row in self.rows:
            if row.name.strip() and not PARAMETER_NAME.fullmatch(row.name.strip()):
                row.errors["name"] = "Use 1 to 64 letters, digits, underscores, dots or hyphens."
        if faults := [(row, error) for row in _walk(self.rows) for error in row.errors.values()]:
            raise forms.ValidationError([f"{row.name or 'A row'}: {error}" for row, error in faults])
        return {"input_schema": _checked(schema)}

    def definition_fields(self) -> JSONObject:
        return self.cleaned_data


def _walk(rows: list[Row]) -> Iterator[Row]:
    for row in rows:
        yield row
        yield from _walk(row.children)
