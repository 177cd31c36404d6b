import ast
import json
import shlex

import pytest

from agents.snippets import REST, snippets_for
from tests.support import ROOT
from tests.support.calls import hook, run_snippet
from tests.support.providers import TURNS, model_that_calls, provider_settings
from tests.support.upstream import Upstream

AWKWARD = {
    "text": 'it\'s "$(touch escaped)" `touch escaped` ${key} $tool {x} \\ \n é',
    "on": True,
    "no": None,
}


def by_key(*arguments):
    return {snippet.key: snippet for snippet in snippets_for(*arguments)}


@pytest.fixture
def snippets(team, upstream):
    upstream.reply({"price": 187.44})
    team.add_tool(**hook(upstream))
    return by_key(team.url, team.add_agent(["echo"]).key, "echo", AWKWARD)


@pytest.mark.parametrize("key", ["curl", "python", "mcp-python"])
def test_snippet_calls_the_tool_with_its_text_intact(snippets, upstream, key):
    assert "187.44" in run_snippet(snippets[key])
    assert [request.json for request in upstream.requests] == [AWKWARD]


@pytest.mark.parametrize("key", TURNS)
def test_provider_snippet_runs_the_loop_through_the_official_sdk(snippets, upstream, key):
    with Upstream() as model:
        model.handle(model_that_calls("echo", {"symbol": "AAPL"}))
        printed = run_snippet(snippets[key], **provider_settings(model.url))
    assert printed.startswith("It says") and "187.44" in printed
    assert [request.json for request in upstream.requests] == [{"symbol": "AAPL"}]


def test_editors_get_the_mcp_address_and_the_key():
    snippets = by_key("https://hive.example.com/", "KEY", "", {})
    server = {"url": "https://hive.example.com/mcp", "headers": {"Authorization": "Bearer KEY"}}
    assert json.loads(snippets["cursor"].code) == {"mcpServers": {"hive": server}}
    assert json.loads(snippets["vscode"].code) == {"servers": {"hive": {"type": "http", **server}}}
    words = shlex.split(snippets["claude-code"].code.replace("\\\n", ""))
    assert words[-3:] == [server["url"], "--header", "Authorization: Bearer KEY"]


def test_manual_shows_the_same_snippets():
    manual = (ROOT / "docs/mcp.md").read_text()
    for snippet in snippets_for("http://127.0.0.1:8000", "KEY", "calculator", {"expression": "6*7"}):
        assert snippet.group == REST or snippet.code in manual, snippet.key


def test_awkward_text_is_a_literal_in_every_python_snippet():
    text = AWKWARD["text"]
    for snippet in snippets_for(text, text, text, AWKWARD):
        if snippet.language == "python":
            nodes = ast.walk(ast.parse(snippet.code))
            assert f"Bearer {text}" in [node.value for node in nodes if isinstance(node, ast.Constant)]
