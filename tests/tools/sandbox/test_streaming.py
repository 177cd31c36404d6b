import json
from threading import Event

import pytest

from tests.support import eventually
from tools.models import Execution

STEPS = {
    "javascript": """async function* ({url}) {
      yield {progress: 10, status: 'Loading'};
      await fetch(url);
      yield {progress: 90, status: 'Adding up'};
      yield {result: {rows: 3}};
    }""",
    "python": """def run(args):
    report_progress(10, "Loading")
    fetch(args["url"])
    report_progress(90, "Adding up")
    return {"rows": 3}
""",
}
ENDLESS = {
    "javascript": "async function* () { yield {progress: 1}; while (true); }",
    "python": "def run(args):\n    report_progress(1)\n    while True: pass",
}
languages = pytest.mark.parametrize("language", STEPS)


def messages(response):
    return (json.loads(line[5:]) for line in response.iter_lines(chunk_size=1) if line.startswith(b"data:"))


@pytest.fixture
def gate(upstream):
    """The tool cannot end until the test has seen its first report and opens this."""
    opened = Event()
    upstream.handle(lambda _: {"opened": opened.wait(30)})
    return opened


@languages
def test_rest_sends_progress_as_it_happens(team, upstream, gate, add_code, language):
    agent = team.add_agent([name := add_code(language, STEPS[language])])
    started = agent.call(name, {"url": upstream.url}, wait=False).json()

    events = messages(agent.api.get(f"/agent/calls/{started['id']}/events", stream=True))

    assert next(events) == {"progress": 10, "status": "Loading"}
    gate.set()
    assert next(events) == {"progress": 90, "status": "Adding up"}
    assert next(events)["result"] == {"rows": 3}


@languages
def test_mcp_sends_progress_notifications(team, upstream, gate, add_code, language):
    agent = team.add_agent([name := add_code(language, STEPS[language])])
    params = {"name": name, "arguments": {"url": upstream.url}, "_meta": {"progressToken": "p"}}

    events = messages(agent.mcp("tools/call", params, stream=True))

    assert next(events)["params"] == {
        "progressToken": "p",
        "progress": 10,
        "total": 100,
        "message": "Loading",
    }
    gate.set()
    assert next(events)["params"]["progress"] == 90
    assert json.loads(next(events)["result"]["content"][0]["text"]) == {"rows": 3}


@languages
def test_cancelling_stops_an_endless_loop(team, add_code, language):
    agent = team.add_agent([name := add_code(language, ENDLESS[language], timeout=100)])
    path = f"/agent/calls/{agent.call(name, wait=False).json()['id']}"
    eventually(lambda: agent.api.get(path).json()["progress"])

    agent.api.post(f"{path}/cancel")

    assert agent.api.get(f"{path}?wait=30").json()["error"]["code"] == "cancelled"
    assert not Execution.objects.filter(workspace_id=team.workspace.pk).pending().exists()


def test_a_generator_may_return_its_result_but_not_yield_other_things(javascript):
    assert javascript("async function* () { yield {status: 'On it'}; return {rows: 3}; }")["result"] == {
        "rows": 3
    }
    assert javascript("async function* () { return {progress: 100, result: 3}; }")["result"] == 3
    assert "{progress, status}" in javascript("async function* () { yield {row: 1}; }")["error"]["message"]
