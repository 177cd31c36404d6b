import json
from copy import deepcopy

import pytest
from django.http import QueryDict
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft7Validator

from tests.support.forms import form_values
from tools.schemas.inferring import infer_schema
from tools.wizard.arguments import ArgumentsForm
from tools.wizard.parameters import BuilderForm

texts = st.text(
    st.characters(codec="utf-8", exclude_categories=["Cc"]) | st.sampled_from(',["\n\r <&'), max_size=6
)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)
types = st.sampled_from(["string", "number", "integer", "boolean", "array", "object", "null"])


def schemas(inner):
    return st.booleans() | st.fixed_dictionaries(
        {},
        optional={
            "type": types | st.lists(types, min_size=1, max_size=2, unique=True),
            "description": texts,
            "default": values,
            "enum": st.lists(values, min_size=1, max_size=3, unique_by=lambda value: repr(value)[:1]),
            "minimum": st.integers(),
            "x-note": values,
            "items": inner | st.lists(inner, min_size=1, max_size=2),
            "properties": st.dictionaries(texts, inner, max_size=2),
            "required": st.lists(texts, max_size=2, unique=True),
            "anyOf": st.lists(inner, min_size=1, max_size=2),
        },
    )


def as_posted(fields):
    data = QueryDict(mutable=True)
    for name, value in fields.items():
        data.setlist(name, value if isinstance(value, list) else [value])
    return data


def through_builder(schema, **edits):
    draft = {"input_schema": deepcopy(schema)}
    shown = form_values(BuilderForm(draft=draft, scope=None).render())
    return BuilderForm(
        as_posted(shown | {key.replace("_", "-", 1): edit for key, edit in edits.items()}),
        draft=draft,
        scope=None,
    )


def built(schema, **edits):
    form = through_builder(schema, **edits)
    assert form.is_valid(), form.errors
    return form.definition_fields()["input_schema"]


def takes(**properties):
    return {"type": "object", "properties": properties}


@settings(max_examples=150)
@given(
    st.dictionaries(st.sampled_from(["b", "a", "10", "2"]), st.recursive(st.just({}), schemas, max_leaves=5)),
    st.lists(st.sampled_from(["a", "b", "elsewhere"]), unique=True),
)
def test_the_builder_gives_back_exactly_the_schema_that_it_showed(properties, required):
    schema = {"title": "T", "type": "object", "required": required, "properties": properties}
    assert json.dumps(built(schema)) == json.dumps(schema)


def test_an_edit_keeps_the_keywords_that_have_no_field():
    schema = takes(n={"type": ["integer", "null"], "maximum": 2**70}) | {
        "required": ["n"],
        "$defs": {"x": {}},
    }
    edited = built(schema, p0_name=" count ", p0_type="number", p0_default="2.5", p0_allowed="1, 2.5")
    count = {"type": ["number", "null"], "maximum": 2**70, "default": 2.5, "enum": [1, 2.5]}
    assert edited == takes(count=count) | {"required": ["count"], "$defs": {"x": {}}}


def test_rows_can_be_reordered_removed_and_nested():
    new = {"n_name": "id", "n_type": "array", "n_item_type": "integer", "n_parent": "p2", "n_required": "on"}
    schema = takes(a={}, b={}, c={"type": "array", "items": {"type": "object"}}) | {"required": ["b"]}
    edited = built(schema, row=["p2", "n", "p0"], n_allowed="1,2", **new)
    item = takes(id={"type": "array", "items": {"type": "integer", "enum": [1, 2]}}) | {"required": ["id"]}
    assert edited == takes(c={"type": "array", "items": item}, a={})
    assert list(edited["properties"]) == ["c", "a"]


def test_choosing_object_keeps_properties_that_had_no_rows():
    edited = built(takes(a={"properties": {"x": {"type": "string"}}}), p0_type="object")
    assert not Draft7Validator(edited).is_valid({"a": {"x": 1}})


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"p0_default": "many"}, "type integer, such as 10"),
        ({"p0_allowed": "1, two"}, "type integer"),
        ({"p0_allowed": "[1,"}, "JSON array"),
        ({"p0_name": ""}, "Name this parameter"),
        ({"p0_name": "b"}, "already a parameter named b"),
        ({"p0_name": "two words"}, "letters, digits"),
    ],
)
def test_a_wrong_row_says_what_is_wrong(edits, message):
    assert message in str(through_builder(takes(a={"type": "integer"}, b={}), **edits).errors)


@given(values)
def test_an_inferred_schema_accepts_its_result(result):
    schema = infer_schema(result)
    Draft7Validator.check_schema(schema)
    assert Draft7Validator(schema).is_valid(result)


def test_an_inferred_schema_requires_nothing_and_allows_null():
    schema = infer_schema({"price": 5, "rows": [{"a": "x"}, {"b": True}]})
    assert schema["type"] == "object"
    for other in ({}, {"price": 5.5, "more": 1}, {"price": None, "rows": [None, {"a": None}]}):
        assert Draft7Validator(schema).is_valid(other)
    assert not Draft7Validator(schema).is_valid({"rows": [{"b": "yes"}]})


MIXED = takes(
    s={"type": "string"},
    n={"type": "number"},
    b={"type": "boolean"},
    e={"enum": ["x", 1]},
    o={"type": "object"},
    any={},
)


@given(st.dictionaries(st.sampled_from([*MIXED["properties"], "undeclared"]), values))
def test_the_test_form_sends_the_arguments_that_it_was_filled_with(arguments):
    shown = form_values(ArgumentsForm(MIXED, arguments=arguments).render())
    form = ArgumentsForm(MIXED, as_posted(shown))
    assert form.is_valid(), form.errors
    assert json.dumps(form.arguments(), sort_keys=True) == json.dumps(arguments, sort_keys=True)
