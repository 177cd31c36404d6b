import pytest
from bs4 import BeautifulSoup

from tools.kinds.base import Scope
from tools.kinds.registry import kind_named

SCOPE = Scope(1, 1, True, frozenset({"KEY"}), frozenset())
SCHEMA = {"properties": {"tags": {"type": "array"}, "t": {"type": "string"}}}
URL = "https://example.com/{{t}}"


def submit(kind, draft, **changes):
    """The form as a browser would send it back."""
    form = kind_named(kind).form
    data = {}
    for field in BeautifulSoup(str(form(draft=draft, scope=SCOPE)), "html.parser").select("[name]"):
        if field.name == "select":
            data[field["name"]] = (field.select_one("[selected]") or field.option)["value"]
        else:
            data[field["name"]] = field.get("value") or field.text.removeprefix("\n").replace("\n", "\r\n")
    return form(data | changes, draft=draft, scope=SCOPE)


@pytest.mark.parametrize(
    ("kind", "config", "auth"),
    [
        ("http", {"method": "GET", "url": URL, "query": {"n": 10, "a": ["x", "y"], "e": ""}}, None),
        (
            "http",
            {"method": "POST", "url": URL, "body": {"tags": "{{tags}}", "n": None}, "select": "a"},
            {"type": "bearer", "token_secret": "KEY"},
        ),
        (
            "http",
            {"method": "POST", "url": URL, "body": {}, "styles": {"tags": {"style": "label"}}},
            {"type": "basic", "username": ""},
        ),
        (
            "http",
            {"method": "PUT", "url": URL, "body_format": "text", "body": "\na\n{{t}} "},
            {"type": "api_key", "key_secret": "KEY", "in": "query", "prefix": "T "},
        ),
        (
            "http",
            {
                "method": "PUT",
                "url": URL,
                "body_format": "form",
                "body": {"a": "{{t}}"},
                "cookies": {"c": "1"},
            },
            None,
        ),
        ("webhook", {"url": URL, "headers": {"A": "b"}, "signing_secret": "KEY"}, None),
        (
            "mcp",
            {"url": URL, "tool": "x", "read_only": True},
            {"type": "oauth2_client_credentials", "token_url": URL, "client_id": "a", "client_secret": "KEY"},
        ),
    ],
)
def test_opening_and_saving_the_form_changes_nothing(kind, config, auth):
    form = submit(kind, {"config": config, "auth": auth, "input_schema": SCHEMA, "retries": 2})
    assert form.is_valid(), form.errors
    assert form.definition_fields() == {"config": config, "auth": auth} | (
        {"retries": 2} if kind == "http" else {}
    )


def test_typed_body_and_rows_become_data():
    rows = {"query-0-name": "a", "query-0-value": "1", "query-3-name": " a ", "query-3-value": "2"}
    form = submit(
        "http", {}, method="POST", url=f" {URL} ", body='{"tags": {{tags}}, "t": "is {{t}}"}', **rows
    )
    assert form.is_valid(), form.errors
    body = {"tags": "{{tags}}", "t": "is {{t}}"}
    assert form.definition_fields()["config"] == {
        "method": "POST",
        "url": URL,
        "query": {"a": ["1", "2"]},
        "body": body,
    }


def test_errors_stand_beside_their_fields_and_keep_what_was_typed():
    form = submit("http", {}, url=URL, body='{"a": }', auth_type="bearer", **{"headers-0-value": "kept"})
    assert form.errors.keys() == {"body", "headers", "auth_token_secret"}
    assert 'value="kept"' in str(form)
    assert [form.field_for(path) for path in ("config.headers.A", "auth.name", "auth")] == [
        "headers",
        "auth_name",
        "auth_type",
    ]
