import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.tool_search import Index
from tests.support.calls import error_code, events, hook, listed, mcp_call, script, takes
from tests.support.providers import TURNS
from tools.kinds.base import Definition
from tools.models import Execution, Tool

CATALOGUE = {
    "get_stock_price": "Latest price, change and volume for one ticker.",
    "get_stock_level": "How many units of a product are in the warehouse.",
    "listOpenInvoices": "Bills that a customer has not paid.",
    "create_refund": "Returns a customer's money for an order.",
    "get_order": "One order, with its lines and refunds.",
    "get_order_by_order_number": "Get the order that has this order number.",
    "send_email": "Sends a message to a customer.",
    "get_weather": "Prévisions météo: the forecast for a city.",
}
INDEX = Index(
    [
        (Tool(tags=["billing"] if "Invoice" in name else []), Definition(name, "http", {}, description=text))
        for name, text in CATALOGUE.items()
    ]
)


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("what is the price of a stock?", "get_stock_price"),
        ("stock in the warehouse", "get_stock_level"),
        ("invoice", "listOpenInvoices"),
        ("billing", "listOpenInvoices"),
        ("refunding orders", "create_refund"),
        ("get_order", "get_order"),
        ("sending emails", "send_email"),
        ("forec", "get_weather"),
        ("meteo", "get_weather"),
    ],
)
def test_best_match_comes_first(query, best):
    assert INDEX.search(query, 5)["tools"][0]["name"] == best


def test_action_is_found_by_another_name_and_despite_long_parameters():
    wordy = takes("text", text={"type": "string", "description": "Says more. " * 100})
    names = ["list_pets", "remove_pet", "add_pet", "post_note_thread_reply", *CATALOGUE]
    definitions = [Definition(name, "http", {}) for name in names]
    index = Index(
        [(Tool(), each) for each in (*definitions, Definition("post_note", "http", {}, input_schema=wordy))]
    )
    best = [
        index.search(query, 1)["tools"][0]["name"] for query in ("create pet", "delete pet", "post a note")
    ]
    assert best == ["add_pet", "remove_pet", "post_note"]


def test_empty_query_lists_and_no_match_advises():
    assert INDEX.search("", 3)["matches"] == len(CATALOGUE)
    assert INDEX.search("zeppelin", 3).keys() == {"tools", "matches", "advice"}


@given(st.text(st.characters() | st.sampled_from('"*^:() NEAR\0\ud800')))
def test_any_query_is_only_words(query):
    assert len(INDEX.search(query, 2)["tools"]) <= 2


def test_definitions_stay_small_in_every_format(team, upstream):
    names = [f"tool_{at}" for at in range(20)]
    for name in names:
        team.add_tool(**hook(upstream, name, tags=[f"{name}-subject-{at}" for at in range(10)]))
    agent = team.add_agent(names, tool_search=True)
    assert listed(agent) == ["search_tools", "call_tool"]
    over_mcp = agent.mcp("tools/list")
    assert [tool["annotations"]["readOnlyHint"] for tool in over_mcp.json()["result"]["tools"]] == [
        True,
        False,
    ]
    for reply in [over_mcp, *(agent.api.get(f"/agent/tools?format={name}") for name in TURNS)]:
        assert "call_tool" in reply.text and len(reply.content) < 2000  # A token is over two bytes of this.


def test_found_tool_is_called_over_rest_mcp_and_a_format(team, upstream):
    upstream.handle(lambda request: request.json)
    team.add_tool(**hook(upstream, "get_weather", takes("city", city="string")))
    agent = team.add_agent(["get_weather", "calculator"], tool_search=True)
    search = agent.call("search_tools", {"query": "weather"}).json()
    [found] = agent.outcome(search["id"])["result"]["tools"]
    assert (found["name"], found["input_schema"]["required"]) == ("get_weather", ["city"])
    call = {"name": "get_weather", "arguments": {"city": "Oslo"}}
    execution = agent.call("call_tool", call).json()
    assert (execution["tool"], execution["result"]) == ("get_weather", {"city": "Oslo"})
    assert mcp_call(agent, "call_tool", call)["structuredContent"] == {"city": "Oslo"}
    reply = agent.api.ok(
        "POST", "/agent/tool-calls?format=openai", {"message": TURNS["openai"](("call_tool", call))}
    )
    assert json.loads(reply["messages"][0]["content"]) == {"city": "Oslo"}


def test_every_rule_of_the_called_tool_applies(team, upstream):
    team.add_tool(**hook(upstream, "for_admins", access={"roles": ["admin"]}))
    team.add_tool(**hook(upstream, "gated", requires_approval=True))
    team.add_tool(**hook(upstream, "typed", takes("n", n="integer")))
    team.add_tool(**hook(upstream, "unassigned"))
    agent = team.add_agent(["for_admins", "gated", "typed"], tool_search=True, max_calls_per_message=2)

    def call(name, **arguments):
        return agent.call("call_tool", {"name": name, "arguments": arguments}, message_id="m")

    found = agent.call("search_tools", {"query": ""}, message_id="m").json()["result"]["tools"]
    assert [tool["name"] for tool in found] == ["gated", "typed"]
    assert error_code(call("for_admins")) == "not_allowed"
    assert error_code(call("unassigned")) == error_code(call("call_tool")) == "unknown_tool"
    assert error_code(call("typed")) == "invalid_arguments"
    assert call("gated").json()["status"] == "awaiting_approval"
    assert [error_code(call("typed", n=1)) for _ in range(2)] == [None, "call_limit"]
    assert len(upstream.requests) == 1


def test_mistakes_are_results_that_a_model_can_correct(team):
    agent = team.add_agent(["calculator"], tool_search=True)
    for name, arguments, text in [
        ("call_tool", {"name": "zeppelin"}, "Use search_tools"),
        ("call_tool", {"name": "calculator", "expression": "1"}, "The parameters are: name, arguments"),
        ("search_tools", {}, "query: is required"),
    ]:
        result = mcp_call(agent, name, arguments)
        assert result["isError"] and text in result["content"][0]["text"]


def test_progress_streams_through_call_tool(team):
    team.add_tool(**script("slow", "async function* () { yield {progress: 50}; return 7; }"))
    agent = team.add_agent(["slow"], tool_search=True)
    params = {"name": "call_tool", "arguments": {"name": "slow"}, "_meta": {"progressToken": 1}}
    first, *_, last = events(agent.mcp("tools/call", params))
    assert (first["params"]["progress"], last["result"]["content"][0]["text"]) == (50, "7")


def test_search_that_finds_a_private_tool_is_as_private(team, upstream):
    team.member.api.add_tool(**hook(upstream, "diary", visibility="private"))
    agent = team.member.api.add_agent(["diary"], tool_search=True)
    search = agent.call("search_tools", {"query": "diary"}).json()
    assert Execution.objects.visible_to(team.member.membership).filter(pk=search["id"]).exists()
    assert not Execution.objects.visible_to(team.owner.membership).exists()


def test_without_the_switch_the_names_mean_nothing(team):
    assert error_code(team.add_agent(["calculator"]).call("search_tools", {"query": "sum"})) == "unknown_tool"


def test_search_is_in_the_log_but_in_no_figure(team):
    agent = team.add_agent(["calculator"], tool_search=True)
    search = agent.call("search_tools", {"query": "arithmetic"}).json()
    assert [item["id"] for item in team.owner.api.ok("GET", "/executions")["items"]] == [search["id"]]
    assert team.owner.api.ok("GET", "/stats?window=24h")["items"] == []
