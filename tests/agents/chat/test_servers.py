"""What real servers send and refuse, beyond what OpenAI and Anthropic document."""

import re

import pytest

from agents.models import Step
from tests.agents.chat.test_loop import OSLO, both_kinds, results_in, send
from tests.support import eventually
from tests.support.models import Say, streamed
from tests.support.upstream import Reply

IN_OSLO, IN_LIMA = '{"city":"Oslo"}', '{"city":"Lima"}'
TOO_LONG = Reply({"error": {"message": "the request exceeds the available context size"}}, status=400)


def part(arguments, name="weather", **more):
    return {"tool_calls": [{"function": {"name": name, "arguments": arguments}, **more}]}


STREAMS = {
    "no index or id": ([part(IN_OSLO), part(IN_LIMA)], ["Oslo", "Lima"]),
    "one index and id": ([part(each, index=0, id="a") for each in (IN_OSLO, IN_LIMA)], ["Oslo", "Lima"]),
    "one id": ([part(IN_OSLO, index=0, id="a"), part(IN_LIMA, index=1, id="a")], ["Oslo", "Lima"]),
    "name with each piece": ([part(each, index=0) for each in ("", '{"city":', '"Oslo"}', "")], ["Oslo"]),
    "sent again": (
        [part(each, index=at, id="a") for at, each in enumerate(["", IN_OSLO, IN_OSLO])],
        ["Oslo"],
    ),
    "twice on purpose": ([part(IN_OSLO, index=0, id="a"), part(IN_OSLO, index=1, id="b")], ["Oslo", "Oslo"]),
    "an object, and a number for an id": ([part({"city": "Oslo"}, id=7)], ["Oslo"]),
    "interleaved": (
        [part("", index=1), part("", index=2), part(IN_LIMA, None, index=2), part(IN_OSLO, None, index=1)],
        ["Oslo", "Lima"],
    ),
}


@pytest.mark.parametrize(("deltas", "cities"), STREAMS.values(), ids=STREAMS)
def test_each_call_runs_once_however_it_is_streamed(team, model, weather, deltas, cities):
    model.will(streamed(*deltas, reason="stop"), "Done.")
    turn = send(team.add_agent(["weather"])).json()
    assert [call["result"] for call in turn["calls"]] == [{"sky": f"clear over {city}"} for city in cities]
    ids = {call["id"] for call in model.requests[1].json["messages"][2]["tool_calls"]}
    assert len(weather.requests) == len(ids) == len(cities)


def test_reply_that_the_server_gave_up_on_is_not_taken_for_whole(team, model, weather):
    model.will(streamed({"content": "It is"}, part(IN_OSLO), reason="abort"), "Done.")
    error = send(team.add_agent(["weather"])).json()["error"]
    assert error["message"] == "main ended the reply early, with the reason “abort”. Its calls did not run."
    assert weather.requests == []


def test_text_may_come_in_parts(team, model):
    parts = [
        {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]},
        {"type": "text", "text": "Hi"},
    ]
    model.will(streamed({"content": parts}, {"content": "."}, reason="stop"))
    assert send(team.add_agent()).json()["text"] == "Hi."


def test_ids_signatures_and_reasoning_go_back_only_to_their_model(team, model, weather):
    model.will(
        streamed(
            {"reasoning_content": "Look."}, part(IN_OSLO, id="functions.weather:0", extra_content={"s": 1})
        ),
        streamed({"reasoning_content": "Tell."}, {"content": "Clear."}, reason="stop"),
        "Yes.",
    )
    agent = team.add_agent(["weather"])
    for _ in range(2):
        send(agent, conversation_id="a")
    _, _, looked, _, told, _ = model.requests[-1].json["messages"]
    [call] = looked["tool_calls"]
    assert (call["id"], call["extra_content"]) == ("functions.weather:0", {"s": 1})
    assert (looked["reasoning_content"], told["reasoning_content"]) == ("Look.", "Tell.")
    model.provide(team, "anthropic")
    send(agent, conversation_id="a")
    [use] = model.requests[-1].json["messages"][1]["content"]
    assert re.fullmatch("[A-Za-z0-9]{9}", use["id"])


def test_with_the_log_off_reasoning_is_erased(team, model):
    model.will(streamed({"reasoning_content": "Hm."}, {"content": "Hi."}, reason="stop"))
    turn = send(team.add_agent(log_executions=False)).json()
    assert Step.objects.get(turn=turn["id"]).reasoning is None


def test_stopped_request_is_answered_as_stopped_before_the_next(team, model, weather):
    model.will(Say(calls=[OSLO]), "Fine.")
    agent = team.add_agent(["weather"], require_approval=True, list_tools_in_prompt=False)
    agent.api.ok("POST", f"/agent/messages/{send(agent, conversation_id='a').json()['id']}/cancel")
    send(agent, conversation_id="a")
    messages = model.requests[-1].json["messages"]
    assert [each["role"] for each in messages] == ["user", "assistant", "tool", "assistant", "user"]
    assert "stopped" in messages[3]["content"]


@both_kinds
def test_result_too_long_for_the_model_does_not_end_the_conversation(team, model, weather, kind):
    model.provide(team, kind)
    weather.reply(body="x" * 50_000, headers={"Content-Type": "text/plain"})
    model.will(Say(calls=[OSLO]), "Fine.")
    answer = model.function
    model.handle(lambda request: TOO_LONG if len(str(request.json)) > 20_000 else answer(request))
    agent = team.add_agent(["weather"])
    assert "too long for this model" in send(agent, conversation_id="a").json()["error"]["message"]
    assert send(agent, conversation_id="a").json()["text"] == "Fine."
    assert results_in(model.requests[-1])[0].endswith("(49,000 more characters)")
    assert len(weather.requests) == 1


def test_thought_that_is_refused_is_left_out(team, model, weather):
    model.provide(team, "anthropic")
    stale = Reply({"error": {"message": "Invalid `signature` in `thinking` block"}}, status=400)
    model.will(Say(calls=[OSLO]), stale, "Clear.")
    assert send(team.add_agent(["weather"])).json()["text"] == "Clear."
    assert [block["type"] for block in model.requests[-1].json["messages"][1]["content"]] == ["tool_use"]


def test_error_with_half_a_character_can_be_shown(team, model):
    model.will(Reply({"error": {"message": "Failed to parse \ud83d"}}, status=400))
    url = team.owner.pages.post(f"/agents/{team.add_agent().id}/chat", {"message": "Hi"}).url
    eventually(lambda: "Failed to parse ?" in team.owner.pages.get(url).text)
