import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from hive.common.errors import Invalid, Problem, TooLarge
from tools.importers.documents import load

CLEAN = "info:\n  title: Café £\n  version: 2024-01-31\nresponses:\n  200: {codes: [NO, on, 1:30, 02134, 1.5, true, ~]}\n"
MEANING = {
    "info": {"title": "Café £", "version": "2024-01-31"},
    "responses": {"200": {"codes": ["NO", "on", "1:30", "02134", 1.5, True, None]}},
}
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n  ", "\n\t"),
        f"---\n{CLEAN}---\n",
        f"```yaml\n{CLEAN}```\n",
        json.dumps(MEANING, indent="\t", ensure_ascii=False),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_file_as_people_save_it_reads_like_a_clean_one(text, encoding):
    assert load(text.replace("\n", "\r\n").encode(encoding)) == MEANING


def test_a_number_that_a_schema_calls_text_keeps_its_digits():
    text = "a: {enum: [2.0, 1.10], default: 2.0, type: string}\nb: {default: 1.10}\nvariables: {v: {default: 1.10}}"
    assert load(text) == {
        "a": {"enum": ["2.0", "1.10"], "default": "2.0", "type": "string"},
        "b": {"default": 1.1},
        "variables": {"v": {"default": "1.10"}},
    }
    assert load("config: {query: {v: 2.0}, body: {v: 2.0}}") == {
        "config": {"query": {"v": "2.0"}, "body": {"v": 2}}
    }


def test_what_python_prints_is_read():
    assert load("{'a': None, 'b': True, 'c': 'None'}") == {"a": None, "b": True, "c": "None"}


def test_a_repeated_key_can_be_refused():
    assert load("a: &a {x: 1}\nb: {<<: *a, x: 2}", unique_keys=True)["b"] == {"x": 2}
    with pytest.raises(Invalid, match="Line 3 gives tools a second time"):
        load("tools: [a]\nagents: []\ntools: [b]", unique_keys=True)


@given(VALUES)
def test_what_json_and_quoted_yaml_write_is_read_back(value):
    assert load(json.dumps([value])) == [value]
    assert load(yaml.safe_dump({"v": value}, default_style='"')) == {"v": value}


@given(st.text("a:-[]{}&*!<,'\" \n\t?|1"))
def test_any_text_is_read_or_refused_with_a_reason(text):
    try:
        json.dumps(load(text))
    except Problem as problem:
        assert problem.message


def test_anchors_and_merges_work():
    assert load("a: &a {x: 1, y: 2}\nb: {y: 3, <<: *a}\nc: *a")["b"] == {"y": 3, "x": 1}


def test_alias_bomb_is_refused():
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 30)]
    with pytest.raises(TooLarge, match="aliases"):
        load("\n".join(["l0: &l0 x", *levels]))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: &a [*a]", "alias"),
        ("a: " + "[" * 100_000, "nest"),
        ("[" * 300 + "]" * 300, "nested"),
        ("a: 1\nb: [\nc: 'x", "line"),
        ('{"a": 1 "b": [}', "line 1"),
        ("a: 1\n---\nb: 2", "several"),
        ("url: {{base}}", "quotes"),
    ],
    ids=range(7),
)
def test_faulty_document_names_the_cause(text, cause):
    with pytest.raises(Invalid, match=cause):
        load(text)
