"""Whatever an argument holds, it arrives as itself and changes nothing around it."""

import json
from types import SimpleNamespace
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.caller import Caller
from tools.kinds.base import Definition
from tools.kinds.http.call import HttpCall
from tools.outbound.urls import parse_url
from tools.templating import Template, literal, parse_typed_json

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


def request_for(value, **config):
    tool = HttpCall(Definition("t", "http", config, {"properties": {"v": {}}}))
    return tool.request(SimpleNamespace(arguments={"v": value}, caller=Caller(1, 1, "", "owner", True)))


@given(st.text(min_size=1).filter(lambda text: text not in (".", "..")))
def test_text_survives_a_path_a_query_and_a_form(text):
    url = "https://example.com/a/{{v}}/b?q={{v}}&r=x{{v}}&n=1"
    request = request_for(text, method="POST", url=url, body_format="form", body="f={{v}}&n=1")
    target = parse_url(request.url)
    parts = urlsplit(target.path)
    assert (target.origin.host, [unquote(piece) for piece in parts.path.split("/")]) == (
        "example.com",
        ["", "a", text, "b"],
    )
    assert parse_qs(parts.query) == {"q": [text], "r": [f"x{text}"], "n": ["1"]}
    assert parse_qs(request.body.decode()) == {"f": [text], "n": ["1"]}


@given(VALUES)
def test_any_value_survives_a_json_body(value):
    request = request_for(value, method="POST", url="https://example.com", body='{"a": [{{v}}], "n": 1}')
    assert json.loads(request.body) == {"a": [value], "n": 1}


@given(st.text('{}a "\\'))
def test_escaped_text_renders_as_itself(text):
    template = Template(literal(text), ["a"])
    assert (template.placeholders, template.render(str)) == ([], text)


@given(VALUES)
def test_plain_json_is_read_unchanged(value):
    assert parse_typed_json(json.dumps(value)) == value


ARRAY, OBJECT = ["a", "b"], {"x": 1, "y": 2}


@pytest.mark.parametrize(
    ("template", "style", "explode", "value", "written"),
    [
        ("{{v}}", "simple", False, OBJECT, "x,1,y,2"),
        ("{{v}}", "simple", True, OBJECT, "x=1,y=2"),
        ("{{v}}", "label", False, ARRAY, ".a,b"),
        ("{{v}}", "label", True, ARRAY, ".a.b"),
        ("{{v}}", "matrix", False, ARRAY, ";v=a,b"),
        ("{{v}}", "matrix", True, ARRAY, ";v=a;v=b"),
        ("{{v}}", "matrix", True, OBJECT, ";x=1;y=2"),
        ("?k={{v}}", "form", False, ["a,b", "c"], "?k=a%2Cb,c"),
        ("?k={{v}}", "form", True, OBJECT, "?x=1&y=2"),
        ("?k={{v}}", "spaceDelimited", False, ARRAY, "?k=a%20b"),
        ("?k={{v}}", "pipeDelimited", False, ARRAY, "?k=a%7Cb"),
        ("?k={{v}}", "deepObject", True, OBJECT, "?k%5Bx%5D=1&k%5By%5D=2"),
        ("?k={{v}}", "json", False, [1], "?k=%5B1%5D"),
    ],
)
def test_styles_follow_openapi(template, style, explode, value, written):
    styles = {"v": {"style": style, "explode": explode}}
    assert (
        request_for(value, url=f"https://example.com/{template}", styles=styles).url
        == f"https://example.com/{written}"
    )
