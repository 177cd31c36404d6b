import pytest

from tools.advice import advise
from tools.breaking import breaking_changes
from tools.credentials import find_credentials
from tools.differences import diff_lines, differences

GOOD = {"name": "get_price", "description": "Latest price, change and volume for one ticker."}


def takes(*required, **properties):
    return {"input_schema": {"type": "object", "properties": properties, "required": list(required)}}


def nested(depth):
    return {"type": "object", "properties": {"a": nested(depth - 1)}} if depth else {}


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"description": ""}, "no description"),
        ({"description": "A tool to get the price."}, "vague"),
        (takes(a={"description": "A.", "properties": {"b": {}}}, c=True), "Describe a.b and c,"),
        (takes(**{"x-id": {"description": "Id."}}), "Gemini may refuse the name x-id"),
        ({"input_schema": {"type": "object", "oneOf": [{}]}}, "Anthropic and OpenAI refuse oneOf"),
        (takes(a={"description": "A.", "not": {}}), "strict mode, OpenAI refuses not"),
        ({"output_schema": nested(5)}, "nested 5 deep"),
        (takes(a={"description": "word " * 2000}), "every request"),
    ],
)
def test_each_weakness_gets_one_piece_of_advice(fields, text):
    [advice] = advise(GOOD | fields)
    assert text in advice.text


def test_a_good_definition_gets_none():
    assert advise(GOOD | takes("symbol", symbol={"type": "string", "description": "A ticker."})) == []


@pytest.mark.parametrize(
    ("config", "found"),
    [
        ({"headers": {"Authorization": "Bearer abc123def456"}}, ["abc123def456"]),
        ({"headers": {"X-API-Key": "abc123def456", "Accept": "application/json"}}, ["abc123def456"]),
        (
            {"url": "https://me:hunter%4022@example.com/?appid=0123456789ab&q=x"},
            ["hunter@22", "0123456789ab"],
        ),
        (
            {"query": {"key": "abc123def456"}, "body": {"password": "hunter2hunter2"}},
            ["abc123def456", "hunter2hunter2"],
        ),
        ({"code": "const k = 'sk-" + "a1" * 10 + "'"}, ["sk-" + "a1" * 10]),
        (
            {
                "headers": {"Authorization": "Bearer {{API_KEY}}"},
                "url": "https://u:{{PASSWORD}}@a.example/?token={{t}}",
            },
            [],
        ),
        (
            {
                "code": "// Basic authentication\nconst token = await getSecret('API_TOKEN'); x = {token: 'API_TOKEN'}"
            },
            [],
        ),
        ({"body_format": "form", "body": "client_secret=abc%2Fdef123&a=1"}, ["abc/def123"]),
        ({"signing_secret": "signing2024", "secrets": ["API_TOKEN"]}, []),
    ],
)
def test_typed_credentials_are_found_and_names_of_secrets_are_not(config, found):
    assert [each.value for each in find_credentials({"config": config}, frozenset())] == found


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (takes(), takes("a", a={}), "a is a new required parameter."),
        (takes(a={}), takes("a", a={}), "a is now required."),
        (takes(a={}), takes(), "a was removed."),
        (takes(a={"type": "number"}), takes(a={"type": "integer"}), "a changed from number to integer."),
        (takes(a={"enum": [1, 2]}), takes(a={"enum": [1]}), "a no longer allows 2."),
        (
            takes(a={"items": {"maximum": 5}}),
            takes(a={"items": {"maximum": 4}}),
            "a[] has a stricter maximum: 4.",
        ),
        (takes(a={"properties": {"b": {}}}), takes(a={}), "a.b was removed."),
        (takes(a={"type": "integer"}), takes(a={"type": ["number", "null"]}, b={}), None),
        (takes(), takes("a", a={"default": 1}), None),
        (
            takes(a={"type": "string"}),
            takes(a={"anyOf": [{"type": "string"}, {"type": "integer", "minimum": 1}]}),
            None,
        ),
        (takes(a={"$ref": "#"}), takes(a={"$ref": "#"}), None),
    ],
)
def test_changes_that_break_callers_are_named(old, new, reason):
    assert breaking_changes(old, new) == ([reason] if reason else [])


def test_a_diff_shows_code_by_line_and_tells_text_from_numbers():
    [change] = differences({"config": {"code": "a\nb", "n": 1}}, {"config": {"code": "a\nc", "n": "1"}})
    assert [tuple(line) for line in change.lines if line.mark == "added"] == [
        ("added", "  c"),
        ("added", 'n: "1"'),
    ]


def test_a_change_deep_in_a_long_text_is_found():
    rows = list(range(50_000))
    assert ("removed", "- 40000") in diff_lines(rows, rows[:40_000] + rows[40_001:])
