import pytest

from tests.support import at_once

COUNTS = {
    "javascript": """async ({n}, {agent}) => {
      const state = agent.runtimeParams;
      const before = state.count || 0;
      await new Promise((resolve) => setTimeout(resolve, 5));
      state.count = before + 1;
      (state.items ??= []).push(n);
      state[`key${n}`] = true;
    }""",
    "python": """import time
def run(args):
    state = agent.runtime_params
    before = state.get("count", 0)
    time.sleep(0.005)
    state["count"] = before + 1
    state.setdefault("items", []).append(args["n"])
    state[f"key{args['n']}"] = True
""",
}
FANS_OUT = {
    "javascript": """async (args, {agent, callTool}) => {
      const items = (agent.runtimeParams.items ??= []);
      items.push('before');
      await Promise.all([1, 2, 3].map((n) => callTool('count', {n})));
      items.push('after');
      return agent.runtimeParams.count;
    }""",
    "python": """import asyncio
async def run(args):
    items = agent.runtime_params.setdefault("items", [])
    items.append("before")
    await asyncio.gather(*[call_tool("count", {"n": n}) for n in (1, 2, 3)])
    items.append("after")
    return agent.runtime_params["count"]
""",
}
languages = pytest.mark.parametrize("language", COUNTS)


@pytest.fixture
def agent_with(team, add_code):
    add_code("javascript", "(args, {agent}) => agent.runtimeParams", name="look")
    return lambda *names: team.add_agent(["look", *names])


def result(agent, name, arguments=None, conversation="one"):
    execution = agent.call(name, arguments, conversation_id=conversation).json()
    assert execution["error"] is None
    return execution["result"]


def test_code_reads_the_agent_s_params_and_the_caller_s_context(team, add_code):
    names = [
        add_code(
            "javascript", "(args, {agent, context}) => [agent.name, agent.params.region, context.user_id]"
        ),
        add_code("python", "def run(args): return [agent.name, agent.params['region'], context['user_id']]"),
    ]
    agent = team.add_agent(names, name="Analyst", params={"region": "north"})
    for name in names:
        assert agent.call(name, context={"user_id": "u1"}).json()["result"] == ["Analyst", "north", "u1"]


@languages
def test_twenty_overlapping_calls_lose_no_update(agent_with, add_code, language):
    agent = agent_with(add_code(language, COUNTS[language], name="count"))

    at_once(20, lambda n: result(agent, "count", {"n": n}))

    state = result(agent, "look")
    assert state["count"] == 20
    assert sorted(state["items"]) == list(range(20))
    assert all(state[f"key{n}"] for n in range(20))
    assert result(agent, "look", conversation="another") == {}


@languages
def test_overlapping_chains_share_the_state_with_their_children(agent_with, add_code, language):
    add_code("javascript", COUNTS["javascript"], name="count")
    agent = agent_with(add_code(language, FANS_OUT[language], name="parent", calls=["count"]))

    assert sorted(at_once(3, lambda _: result(agent, "parent"))) == [3, 6, 9]

    items = result(agent, "look")["items"]
    assert (len(items), items[::5], items[4::5]) == (15, ["before"] * 3, ["after"] * 3)


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("javascript", "(args, {agent}) => { agent.runtimeParams.tried = true; throw new Error('no'); }"),
        ("python", "def run(args):\n    agent.runtime_params['tried'] = True\n    raise ValueError('no')"),
    ],
)
def test_changes_are_kept_when_the_code_throws(agent_with, add_code, language, code):
    agent = agent_with(name := add_code(language, code))
    assert agent.call(name, conversation_id="one").json()["error"]["message"] == "no"
    assert result(agent, "look") == {"tried": True}


def test_a_call_that_times_out_gives_up_its_turn_and_saves_nothing(agent_with, add_code):
    code = "(args, {agent}) => { agent.runtimeParams.half = true; while (true); }"
    agent = agent_with(name := add_code("javascript", code, timeout=0.5))
    assert agent.call(name, conversation_id="one").json()["error"]["code"] == "timeout"
    assert result(agent, "look") == {}


def test_a_parent_that_races_its_own_child_is_told(agent_with, add_code):
    add_code("javascript", COUNTS["javascript"], name="count")
    code = """async (args, {agent, callTool}) => {
      const state = agent.runtimeParams;
      const child = callTool('count', {n: 1});
      state.count = 1;
      await child;
    }"""
    agent = agent_with(name := add_code("javascript", code, calls=["count"]))
    assert "changed by another tool" in agent.call(name, conversation_id="one").json()["error"]["message"]
