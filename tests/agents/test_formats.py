import json
from contextlib import suppress
from threading import Barrier

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from agents.formats import read_turn
from agents.formats.schemas import REFUSED_AT_ROOT, provider_schema
from hive.common.errors import Invalid
from tests.support.calls import PNG, hook, script, takes
from tests.support.provider_types import check_results, check_tools, declarations, outputs
from tests.support.providers import TURNS
from tests.support.strategies import input_schemas, json_values
from tools.models import Execution
from tools.schemas.checking import check_input_schema
from tools.schemas.walking import resolve, subschemas

each_format = pytest.mark.parametrize("format", TURNS)
EITHER = {
    "$schema": "http://json-schema.org/draft-07/schema#",
    "type": "object",
    "allOf": [{"$ref": "#/definitions/base"}],
    "oneOf": [
        takes("id", by={"const": "id"}, id="integer"),
        takes("email", by={"const": "email"}, email="string", friend={"$ref": "#/oneOf/0"}),
    ],
    "definitions": {"base": takes("shop", shop="string", tags="array")},
}


def answer(agent, format, *calls, headers=None, **body):
    body["message"] = TURNS[format](*calls)
    reply = agent.api.ok("POST", f"/agent/tool-calls?format={format}", body, headers=headers)
    check_results(format, reply["messages"])
    return reply


def texts(agent, format, *calls, **body):
    return [text for _, text in outputs(answer(agent, format, *calls, **body)["messages"])]


@each_format
def test_awkward_definitions_are_usable_by_the_provider(team, upstream, format):
    team.add_tool(**hook(upstream, "either", EITHER, description="Takes <symbol>, or a || b."))
    team.add_tool(name="bare", endpoint=upstream.url)
    agent = team.add_agent(["bare", "either"])
    tools = agent.api.ok("GET", f"/agent/tools?format={format}")["tools"]
    check_tools(format, tools)
    (_, described, bare), (_, description, either) = declarations(tools)
    assert (described, description) == ("bare", "Takes <symbol>, or a || b.")
    assert bare == {"type": "object", "properties": {}} and either == provider_schema(EITHER)
    assert texts(agent, format, ("bare", "" if "openai" in format else {})) == ['{"ok":true}']
    assert team.add_agent().api.ok("GET", f"/agent/tools?format={format}") == {"tools": []}


def test_plain_list_has_each_tools_own_schema(team, upstream):
    team.add_tool(**hook(upstream, schema=takes("n", n="integer")))
    agent = team.add_agent(["echo"])
    expected = {"name": "echo", "description": "The echo tool.", "input_schema": takes("n", n="integer")}
    assert agent.api.ok("GET", "/agent/tools") == {"tools": [expected]}
    assert "'gemini'" in agent.api.get("/agent/tools?format=bard").json()["error"]["fields"]["format"]


def test_branches_at_the_root_become_plain_parameters():
    schema = provider_schema(EITHER)
    assert schema.keys() == {"type", "properties", "required", "description", "definitions", "$defs"}
    assert (schema["required"], schema["properties"]["tags"]) == (["shop"], {"type": "array", "items": {}})
    assert schema["properties"]["by"] == {"anyOf": [{"const": "id"}, {"const": "email"}]}
    assert resolve(schema["properties"]["friend"]["$ref"], schema) == EITHER["oneOf"][0]
    assert '{"properties":{"by":{"const":"id"}},"required":["id"]}' in schema["description"]


def test_older_drafts_are_respelled():
    pair = {"type": "array", "items": [{"type": "string"}], "additionalItems": False}
    schema = provider_schema(takes(pair=pair, n={"minimum": 0, "exclusiveMinimum": True}))
    assert schema["properties"] == {
        "pair": {"type": "array", "prefixItems": [{"type": "string"}], "items": {}, "maxItems": 1},
        "n": {"exclusiveMinimum": 0},
    }


@given(input_schemas)
def test_any_schema_that_saves_comes_out_valid_flat_and_with_its_references_whole(schema):
    with suppress(Invalid):
        check_input_schema(schema)
        published = json.loads(json.dumps(provider_schema(schema)))
        Draft202012Validator.check_schema(published)
        assert not published.keys() & set(REFUSED_AT_ROOT)
        assert all(
            resolve(part["$ref"], published) is not None for part in subschemas(published) if "$ref" in part
        )


@each_format
def test_calls_of_one_turn_run_together_and_are_answered_in_order(team, upstream, format):
    together = Barrier(2, timeout=20)
    upstream.handle(lambda request: [together.wait(), request.json["city"]][1])
    team.add_tool(**hook(upstream))
    reply = answer(team.add_agent(["echo"]), format, ("echo", {"city": "Oslo"}), ("echo", {"city": "Lima"}))
    assert outputs(reply["messages"]) == [("call_0", "Oslo"), ("call_1", "Lima")]
    assert len(reply["messages"]) == (2 if "openai" in format else 1)


@each_format
def test_each_mistake_is_explained_and_recorded_and_the_rest_runs(team, format):
    agent = team.add_agent(["calculator"])
    calls = [("calculator", '{"expression": '), ("calculater", {}), ("calculator", {"expression": "2+3"})]
    malformed, unknown, good = texts(agent, format, *calls)
    assert "not valid JSON" in malformed and "Did you mean calculator?" in unknown and good == '{"value":5}'
    recorded = (
        Execution.objects.filter(agent_id=agent.id).order_by("id").values_list("error_code", "arguments")
    )
    assert [code for code, _ in recorded] == ["invalid_arguments", "unknown_tool", ""]
    assert recorded[0][1] == '{"expression": '


def test_failure_is_flagged_where_the_format_can(team):
    agent = team.add_agent()
    assert answer(agent, "anthropic", ("x", {}))["messages"][0]["content"][0]["is_error"]
    assert (
        "error"
        in answer(agent, "gemini", ("x", {}))["messages"][0]["parts"][0]["functionResponse"]["response"]
    )


def test_turn_counts_against_the_cap_per_message_in_order(team, upstream):
    team.add_tool(**hook(upstream))
    agent = team.add_agent(["echo"], max_calls_per_message=2)
    for body in ({}, {"message_id": "m1"}, {"message_id": "m2"}):
        found = texts(agent, "openai", *[("echo", {})] * 3, **body)
        assert [text.startswith("call_limit") for text in found] == [False, False, True]


def test_call_that_awaits_approval_says_so_and_its_repeat_gets_the_outcome(team, upstream):
    team.add_tool(**hook(upstream, requires_approval=True))
    agent = team.add_agent(["echo", "calculator"])
    reply = answer(agent, "anthropic", ("echo", {}), ("calculator", {"expression": "1"}))
    assert [item["status"] for item in reply["executions"]] == ["awaiting_approval", "success"]
    assert "awaits approval" in texts(agent, "anthropic", ("echo", {}), approval_wait=0.1)[0]
    team.owner.api.ok("POST", f"/executions/{reply['executions'][0]['id']}/approve")
    assert texts(agent, "anthropic", ("echo", {})) == ['{"ok":true}'] and len(upstream.requests) == 1


def test_turn_that_is_sent_again_with_its_idempotency_key_runs_once(team, upstream):
    team.add_tool(**hook(upstream))
    agent, headers = team.add_agent(["echo"]), {"Idempotency-Key": "turn-1"}
    first, second = (answer(agent, "openai", ("echo", {}), ("echo", {}), headers=headers) for _ in range(2))
    assert first == second and len(upstream.requests) == 2


def test_repeat_of_an_unlogged_turn_says_that_its_result_is_gone(team):
    agent, call = team.add_agent(["calculator"], log_executions=False), ("calculator", {"expression": "1"})
    first, second = (texts(agent, "gemini", call, headers={"Idempotency-Key": "1"})[0] for _ in range(2))
    assert first == '{"value":1}' and "erased" in second


def test_image_is_an_image_where_a_result_can_hold_one(team):
    team.add_tool(**script("chart", f"() => ({{content_type: 'image/png', size: 70, base64: '{PNG}'}})"))
    agent = team.add_agent(["chart"])
    assert texts(agent, "anthropic", ("chart", {}))[0][0]["source"]["data"] == PNG
    assert (
        texts(agent, "openai-responses", ("chart", {}))[0][0]["image_url"] == f"data:image/png;base64,{PNG}"
    )


def test_unusable_turn_is_refused_before_anything_runs(team):
    agent, call = team.add_agent(["calculator"]), ("calculator", {"expression": "1"})
    for message, reason in [
        (TURNS["anthropic"](call), "?format=anthropic"),
        (TURNS["openai"](*[call] * 129), "limit of 128"),
        ({"tool_calls": [*TURNS["openai"](call)["tool_calls"], {"id": "x"}]}, "no id or no name"),
        ("Hello", "must be of type"),
    ]:
        refused = agent.api.post("/agent/tool-calls?format=openai", json={"message": message})
        assert refused.status_code == 422 and reason in refused.text
    assert not Execution.objects.filter(agent_id=agent.id).exists()
    plain = {"message": {"role": "assistant", "content": "Done."}}
    assert all(
        agent.api.ok("POST", f"/agent/tool-calls?format={name}", plain)["messages"] == [] for name in TURNS
    )


def test_turn_is_read_alone_or_inside_the_whole_reply():
    turns = {name: make(("echo", {})) for name, make in TURNS.items()}
    for format, turn in [
        ("openai", {"choices": [{"message": turns["openai"]}]}),
        ("openai-responses", {"output": [{"type": "reasoning"}, *turns["openai-responses"]]}),
        ("anthropic", turns["anthropic"]["content"]),
        ("gemini", {"candidates": [{"content": turns["gemini"]}]}),
        (
            "gemini",
            {
                "parts": [
                    {"text": "Hm.", "function_call": None},
                    {"function_call": {"name": "echo", "id": None}},
                ]
            },
        ),
    ]:
        assert [call.name for call in read_turn(turn, format)] == ["echo"]


_FIELDS = (
    "choices message tool_calls function id call_id name type output content candidates parts functionCall"
)
_turns = st.recursive(
    json_values | st.sampled_from(["tool_use", "function_call"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(_FIELDS.split()), inner),
    max_leaves=6,
)


@given(_turns, st.sampled_from(list(TURNS)))
def test_any_turn_is_read_or_refused(turn, format):
    with suppress(Invalid):
        assert all(isinstance(call.name, str) for call in read_turn(turn, format))


@pytest.mark.parametrize(
    ("format", "around", "cause"),
    [
        ("openai", lambda turn: {"choices": [{"message": turn, "finish_reason": "length"}]}, "cut off"),
        ("openai-responses", lambda turn: {"output": turn, "status": "incomplete"}, "cut off"),
        ("anthropic", lambda turn: turn | {"stop_reason": "max_tokens"}, "cut off"),
        ("gemini", lambda turn: {"candidates": [{"content": turn, "finishReason": "MAX_TOKENS"}]}, "cut off"),
        ("openai", lambda turn: [turn, {"role": "tool", "tool_call_id": "call_0"}], "run again"),
        ("openai-responses", lambda turn: [*turn, {"type": "function_call_output"}], "run again"),
    ],
)
def test_calls_that_were_cut_off_or_already_answered_are_refused(format, around, cause):
    with pytest.raises(Invalid, match=cause):
        read_turn(around(TURNS[format](("delete_orders", {}))), format)
