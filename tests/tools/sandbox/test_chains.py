from threading import Barrier

import pytest

from tools.models import Execution

TOGETHER = {
    "javascript": "(args, {callTool}) => Promise.all([1, 2, 3].map((n) => callTool('quote', {n})))",
    "python": "import asyncio\nasync def run(args):\n"
    "    return await asyncio.gather(*[call_tool('quote', {'n': n}) for n in (1, 2, 3)])",
}
CATCHES = {
    "javascript": "(args, {callTool}) => callTool('quote', args).catch((error) => `${error.code}: ${error.message}`)",
    "python": "def run(args):\n    try:\n        call_tool('quote', args)\n"
    "    except RuntimeError as error:\n        return str(error)",
}
PASSES_ON = {
    "javascript": "(args, {callTool}) => callTool('%s', args)",
    "python": "def run(args):\n    return call_tool('%s', args)",
}
languages = pytest.mark.parametrize("language", ["javascript", "python"])


@pytest.fixture
def quote(team, upstream):
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    config = {"method": "GET", "url": upstream.url}
    return team.add_tool(name="quote", description="A test.", kind="http", config=config, input_schema=schema)


@languages
def test_three_children_run_at_once_as_executions_of_their_own(team, upstream, quote, add_code, language):
    all_here = Barrier(3, timeout=20)
    upstream.handle(lambda request: (all_here.wait(), {"n": int(request.query["n"][0])})[1])

    execution = team.run(add_code(language, TOGETHER[language], calls=["quote"]))

    assert execution["result"] == [{"n": 1}, {"n": 2}, {"n": 3}]
    children = Execution.objects.filter(parent_id=execution["id"])
    assert [(child.tool_name, child.status) for child in children] == [("quote", "success")] * 3


@languages
def test_a_child_s_failure_can_be_caught_with_its_code(team, upstream, quote, add_code, language):
    upstream.reply({}, status=500)
    name = add_code(language, CATCHES[language], calls=["quote"])
    assert team.run(name, {"n": 1})["result"].startswith("upstream_error: ")
    assert team.run(name, {"n": "one"})["result"].startswith("invalid_arguments: ")


@languages
def test_a_child_s_refusal_is_not_a_refusal_of_the_parent(team, quote, add_code, language):
    name = add_code(language, PASSES_ON[language] % "quote", calls=["quote"])
    response = team.add_agent([name]).call(name)
    assert response.status_code == 200
    assert response.json()["error"]["code"] == "tool_error"
    assert "quote failed (invalid_arguments)" in response.json()["error"]["message"]


@languages
def test_an_undeclared_tool_is_not_called(team, upstream, quote, add_code, language):
    error = team.run(add_code(language, PASSES_ON[language] % "quote"), {"n": 1})["error"]
    assert "add it to `calls`" in error["message"]
    assert not upstream.requests


def test_a_chain_crosses_languages_at_its_pinned_versions(team, add_code):
    name = add_code("python", "def run(args): return 'first'", name="leaf")
    for language in ["javascript", "python", "javascript"]:
        name = add_code(language, PASSES_ON[language] % name, calls=[name])
    team.owner.api.ok("PATCH", "/tools/leaf", {"config": {"code": "def run(args): return 'second'"}})
    assert team.run(name)["result"] == "first"


def test_a_child_that_is_not_awaited_ends_before_its_parent(add_code, javascript):
    add_code("javascript", "() => new Promise((resolve) => setTimeout(resolve, 100))", name="slow")
    execution = javascript("(args, {callTool}) => void callTool('slow')", calls=["slow"])
    assert Execution.objects.get(parent_id=execution["id"]).status == "success"
