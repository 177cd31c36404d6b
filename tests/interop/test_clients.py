import json
import subprocess
from pathlib import Path

import pytest

from agents.snippets import snippets_for
from tests.interop.conftest import ENVIRONMENTS
from tests.support.calls import PNG, hook, run_snippet, script, takes
from tests.support.providers import model_that_calls, provider_settings
from tests.support.upstream import Upstream

CLIENTS = Path(__file__).parent / "clients"
STEPS = """async function* () {
  for (const progress of [0, 50, 100]) {
    yield {progress};
    await new Promise((resume) => setTimeout(resume, 50));
  }
  return "done";
}"""
# Schemas that a client may fail to compile, or read in another way than Hive does.
AWKWARD_OUTPUTS = [
    {"type": "array"},
    takes(a=True),
    takes(a={"type": "string", "format": "date-time"}),
    takes(a={"nullable": True}),
    takes(a={"id": "a", "type": "string"}),
    takes(a={"pattern": r"(?P<year>\d+)\-\d+"}),
    takes(b={"minimum": 0, "exclusiveMinimum": True})
    | {"$schema": "http://json-schema.org/draft-04/schema#"},
    takes(a="string") | {"$schema": "http://json-schema.org/draft-06/schema#"},
    takes(a="string") | {"$schema": "https://json-schema.org/draft/2019-09/schema"},
    takes(a="string") | {"$schema": "https://json-schema.org/draft/2020-12/schema"},
    takes(a={"$ref": "#/definitions/a"}) | {"definitions": {"a": {"type": "string"}}},
    takes(a={"$ref": "#/definitions/a", "maxLength": 1}) | {"definitions": {"a": {"type": "string"}}},
    takes(a="string") | {"$id": "https://example.com/output"},
    takes() | {"unevaluatedProperties": False},
]


@pytest.fixture
def agent(team):
    tools = [
        script("quote", "() => ({price: 1.5})", output_schema=takes("price", price="number")),
        script("failing", "() => { throw new Error('Closed'); }", output_schema=takes("price")),
        script("chart", f"() => ({{content_type: 'image/png', base64: '{PNG}'}})"),
        script("steps", STEPS, takes(anything=True, tags="array")),
    ]
    for at, schema in enumerate(AWKWARD_OUTPUTS):
        code = "() => []" if schema["type"] == "array" else "() => ({a: '2027-01'})"
        tools.append(script(f"awkward_{at}", code, output_schema=schema))
    return team.add_agent([team.add_tool(**tool)["name"] for tool in tools])


def check(done, revision):
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    results = seen["results"]
    assert (seen["revision"], seen["progress"], len(results)) == (
        revision,
        [0, 50, 100],
        4 + len(AWKWARD_OUTPUTS),
    )
    assert [name for name, result in results.items() if result["isError"]] == ["failing"]
    assert results["quote"]["structuredContent"] == {"price": 1.5}
    assert results["chart"]["content"] == [{"type": "image", "data": PNG, "mimeType": "image/png"}]


def test_python_1_client(agent):
    command = [ENVIRONMENTS / "mcp1/bin/python", CLIENTS / "mcp1.py", f"{agent.url}/mcp", agent.key]
    check(subprocess.run(command, capture_output=True, text=True, timeout=100), "2025-11-25")


@pytest.mark.parametrize(
    ("mode", "revision"), [("sdk", "2025-11-25"), ("legacy", "2025-11-25"), ("auto", "2026-07-28")]
)
def test_typescript_client(agent, node, mode, revision):
    source = (CLIENTS / "typescript.mjs").read_text()
    check(node("--input-type=module", "-", f"{agent.url}/mcp", agent.key, mode, input=source), revision)


@pytest.mark.parametrize("framework", ["openai-agents", "langchain", "pydantic-ai"])
def test_frameworks_snippet_lets_a_model_call_a_tool(team, upstream, framework):
    upstream.reply({"price": 187.44})
    team.add_tool(**hook(upstream, "quote", takes("symbol", symbol="string")))
    snippets = snippets_for(team.url, team.add_agent(["quote"]).key, "quote", {})
    [snippet] = [item for item in snippets if item.key == framework]
    with Upstream() as model:
        model.handle(model_that_calls("quote", {"symbol": "AAPL"}))
        printed = run_snippet(
            snippet, ENVIRONMENTS / framework / "bin/python", **provider_settings(model.url)
        )
    assert printed.startswith("It says") and "187.44" in printed
    assert [request.json for request in upstream.requests] == [{"symbol": "AAPL"}]
