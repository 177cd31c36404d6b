import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hive.common.errors import Invalid
from tests.support.calls import hook, takes
from tests.support.strategies import broken_input_schemas, json_values
from tools.errors import CallError
from tools.schemas.arguments import Parameters
from tools.schemas.checking import check_input_schema


def accept(schema, value):
    return Parameters(takes(x=schema)).accept({"x": value})


def refusal(schema, arguments):
    with pytest.raises(CallError) as raised:
        Parameters(schema).accept(arguments)
    assert raised.value.code == "invalid_arguments"
    return raised.value.message


@pytest.mark.parametrize(
    ("schema", "sent", "received"),
    [
        ("integer", "5", 5),
        ("integer", " -5 ", -5),
        ("integer", 5.0, 5),
        ("integer", "12345678901234567890123", 12345678901234567890123),
        ("number", "2.5", 2.5),
        ("boolean", "false", False),
        ("boolean", "True", True),
        ("array", '["x", 1]', ["x", 1]),
        ("object", '{"a": null}', {"a": None}),
        ({"type": "array", "items": {"type": "integer"}}, '["1", 2]', [1, 2]),
        (takes(n="integer"), {"n": "3"}, {"n": 3}),
        ({"anyOf": [takes(n="integer"), {"type": "null"}]}, {"n": "3"}, {"n": 3}),
        ({"enum": [1, 2]}, "2", 2),
        ("string", "02134", "02134"),
        ({"type": ["string", "integer"]}, "5", "5"),
        ({"anyOf": [{"type": "integer"}, {"const": "5"}]}, "5", "5"),
        ({"anyOf": [{"type": "integer"}, {"minLength": 1}]}, "5", "5"),
        ({"type": ["integer", "null"]}, None, None),
        ({}, "5", "5"),
    ],
)
def test_only_an_unmistakable_slip_of_type_is_converted(schema, sent, received):
    assert json.dumps(accept(schema, sent)) == json.dumps({"x": received})


@pytest.mark.parametrize(
    ("schema", "sent"),
    [
        *[("integer", value) for value in ("5.5", "five", "", "007", "1,000", True, 5.5)],
        *[("boolean", value) for value in ("yes", "1", 0)],
        *[("number", value) for value in ("NaN", "1e999")],
        ("string", 5),
        ("array", "a,b"),
        ("object", "[]"),
    ],
)
def test_doubtful_value_is_refused_by_name(schema, sent):
    assert "x: must be of type" in refusal(takes(x=schema), {"x": sent})


def test_defaults_are_filled_in_even_when_falsy_or_nested():
    schema = takes(
        skip={"type": "integer", "default": 0},
        notify={"type": "boolean", "default": False},
        page=takes(size={"type": "integer", "default": 10}),
        broken={"type": "integer", "default": "none"},
    )
    assert Parameters(schema).accept({"page": {}}) == {"page": {"size": 10}, "skip": 0, "notify": False}


def test_null_for_an_optional_parameter_means_absent():
    assert accept("string", None) == {}
    assert accept({"type": "integer", "default": 3}, None) == {"x": 3}
    assert "x: must be of type string" in refusal(takes("x", x="string"), {"x": None})


def test_undeclared_argument_is_refused_unless_the_schema_allows_more():
    assert "cty: is not a parameter. The parameters are: city." in refusal(
        takes(city="string"), {"cty": "Oslo"}
    )
    assert "This tool takes none" in refusal(takes(), {"a": 1})
    for more in (
        {"additionalProperties": True},
        {"additionalProperties": {"type": "integer"}},
        {"patternProperties": {"^a": {}}},
        {"oneOf": [takes(a="integer")]},
    ):
        assert Parameters(takes() | more).accept({"a": 1}) == {"a": 1}


def test_refusal_names_the_misspelt_argument_and_not_those_that_match_a_pattern():
    message = refusal(takes() | {"patternProperties": {"^x_": {}}}, {"x_ok": 1, "wrong": 1})
    assert "wrong:" in message and "x_ok" not in message


def test_arguments_may_be_json_text_or_missing():
    assert Parameters(takes(n="integer")).accept('{"n": 1}') == {"n": 1}
    assert [Parameters(takes()).accept(nothing) for nothing in (None, "", "{}")] == [{}] * 3
    assert "not valid JSON" in refusal(takes(), '{"n": ')
    assert "must be a JSON object" in refusal(takes(), [1])


def test_enum_of_items_on_the_array_itself_binds_the_items():
    colours = {"type": "array", "enum": ["red", "blue"]}
    assert accept(colours, ["blue", "red"]) == {"x": ["blue", "red"]}
    assert "x.0: must be one of" in refusal(takes(x=colours), {"x": ["green"]})


def test_schema_is_draft_7_unless_it_says_otherwise():
    pair = {"type": "array", "prefixItems": [{"type": "integer"}]}
    assert accept(pair, ["a"]) == {"x": ["a"]}
    newer = takes(x=pair) | {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    assert "x.0: must be of type integer" in refusal(newer, {"x": ["a"]})


@given(
    st.one_of(
        st.tuples(st.just("integer"), st.integers()),
        st.tuples(st.just("number"), st.floats(allow_nan=False, allow_infinity=False)),
        st.tuples(st.just("boolean"), st.booleans()),
        st.tuples(st.just("array"), st.lists(json_values, max_size=3)),
        st.tuples(st.just("object"), st.dictionaries(st.text(), json_values, max_size=3)),
    )
)
def test_value_arrives_the_same_whether_sent_as_itself_or_as_json_text(case):
    kind, value = case
    assert accept(kind, value) == accept(kind, json.dumps(value)) == {"x": value}


@given(broken_input_schemas, st.dictionaries(st.sampled_from("abc"), json_values))
def test_any_schema_that_saves_accepts_or_refuses_any_arguments(schema, arguments):
    with suppress(Invalid, CallError):
        check_input_schema(schema)
        parameters = Parameters(schema)
        assert parameters.validator.is_valid(parameters.accept(arguments))


def test_tool_receives_the_mended_arguments_and_the_log_shows_them(team, upstream):
    schema = takes("id", id="integer", note="string", skip={"type": "integer", "default": 0})
    team.add_tool(**hook(upstream, schema=schema))
    agent = team.add_agent(["echo"])
    assert agent.call("echo", {"id": "4", "note": None}).json()["arguments"] == {"id": 4, "skip": 0}
    refused = agent.call("echo", {"note": "x"})
    assert (refused.status_code, refused.json()["error"]["fields"]) == (422, {"id": "is required."})
    assert agent.outcome(refused.json()["id"])["arguments"] == {"note": "x"}
    assert [request.json for request in upstream.requests] == [{"id": 4, "skip": 0}]
