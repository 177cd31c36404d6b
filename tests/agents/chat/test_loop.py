import json
import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from agents.chat import loop, upkeep
from agents.models import Conversation, ToolUse, Turn
from tests.support import at_once, eventually
from tests.support.models import Say
from tests.support.upstream import Reply
from tools.models import Execution

OSLO, LIMA = ("weather", {"city": "Oslo"}), ("weather", {"city": "Lima"})
both_kinds = pytest.mark.parametrize("kind", ["openai", "anthropic"])


def send(agent, message="Hello", **body):
    return agent.api.post("/agent/messages", json={"message": message, **body})


def finished(agent, turn):
    return agent.api.ok("GET", f"/agent/messages/{turn['id']}?wait=60")


def results_in(request):
    """What the model was told about each call, in either format."""
    messages = request.json["messages"]
    blocks = [block for each in messages if isinstance(each["content"], list) for block in each["content"]]
    return [each["content"] for each in messages + blocks if "tool_call_id" in each or "tool_use_id" in each]


@both_kinds
def test_calls_of_one_step_run_at_once_and_the_model_answers_from_them(team, model, weather, kind):
    model.provide(team, kind)
    both_arrived, answer = threading.Barrier(2, timeout=20), weather.function
    weather.handle(lambda request: (both_arrived.wait(), answer(request))[1])
    model.will(Say("Looking.", [OSLO, LIMA]), "Both are clear.")
    agent = team.add_agent(["weather"], system_prompt="Be brief.")

    turn = send(agent, "Oslo and Lima?").json()

    assert (turn["status"], turn["text"]) == ("success", "Both are clear.")
    assert turn["usage"] == {"input_tokens": 200, "output_tokens": 20}
    assert [call["result"]["sky"] for call in turn["calls"]] == ["clear over Oslo", "clear over Lima"]
    first, second = model.requests
    assert results_in(second) == ['{"sky":"clear over Oslo"}', '{"sky":"clear over Lima"}']
    assert "sk-test-key-0123456789" in (first.headers["x-api-key"] or first.headers["Authorization"])
    shown = team.owner.pages.get(f"/agents/{agent.id}/prompt?download=1").json()
    assert shown["system"] == "Be brief.\n\nYou can use these tools:\n- weather: The sky over a city."
    assert shown["system"] == first.json.get("system", first.json["messages"][0]["content"])
    assert shown["tools"] == first.json["tools"]
    if kind == "anthropic":
        assert second.json["messages"][1]["content"][0] == {
            "type": "thinking",
            "thinking": "Hm.",
            "signature": "c2ln",
        }
    logged = Execution.objects.get(pk=turn["calls"][0]["id"])
    assert (logged.source, logged.message_id) == ("chat", turn["id"])


def test_conversation_goes_on_with_another_provider(team, model, weather):
    model.will(Say(calls=[OSLO]), "Clear.", "You asked about Oslo.")
    agent = team.add_agent(["weather"], list_tools_in_prompt=False)
    first = send(agent, "Oslo?").json()
    model.provide(team, "anthropic")
    assert (
        send(agent, "What did I ask?", conversation_id=first["conversation_id"]).json()["status"] == "success"
    )
    last = model.requests[-1]
    assert [each["role"] for each in last.json["messages"]] == [
        "user",
        "assistant",
        "user",
        "assistant",
        "user",
    ]
    assert results_in(last) == ['{"sky":"clear over Oslo"}']
    assert "system" not in last.json


@both_kinds
def test_malformed_arguments_and_unknown_names_are_explained_to_the_model(team, model, weather, kind):
    model.provide(team, kind)
    model.will(Say(calls=[("weather", '{"city": "Os'), ("weather.now", {}), ("weather", {})]), "Sorry.")
    turn = send(team.add_agent(["weather"])).json()
    codes = ["invalid_arguments", "unknown_tool", "invalid_arguments"]
    assert [call["error"]["code"] for call in turn["calls"]] == codes
    assert [text.split(":")[0] for text in results_in(model.requests[1])] == codes
    assert (turn["text"], weather.requests) == ("Sorry.", [])


@both_kinds
@pytest.mark.parametrize(("ending", "code"), [("length", "cut_short"), ("broken", "provider_error")])
def test_calls_of_an_unfinished_reply_do_not_run(team, model, weather, kind, ending, code):
    model.provide(team, kind)
    model.will(Say("Let me see.", [OSLO], ending=ending))
    turn = send(team.add_agent(["weather"])).json()
    assert (turn["error"]["code"], turn["text"], weather.requests) == (code, "Let me see.", [])


@both_kinds
def test_providers_error_is_quoted_without_its_key(team, model, kind):
    model.provide(team, kind)
    model.will(Reply({"error": {"message": "Incorrect key sk-test-key-0123456789."}}, status=401))
    error = send(team.add_agent()).json()["error"]
    assert error["message"].startswith("main answered 401: Incorrect key [redacted]. Check its API key")


def test_passing_failure_is_tried_again_and_a_redirect_is_not_followed(team, model, upstream):
    model.will(Reply({}, status=503, headers={"retry-after-ms": "1"}), "Hello.")
    agent = team.add_agent()
    assert send(agent).json()["text"] == "Hello."
    model.will(Reply(status=307, headers={"Location": upstream.url}))
    assert "answered 307" in send(agent).json()["error"]["message"]
    assert upstream.requests == []


def test_provider_passes_the_address_check_and_the_secrets_hosts(team, model):
    agent = team.add_agent()
    team.allow()
    assert send(agent).json()["error"]["code"] == "blocked_host"
    team.allow("127.0.0.1")
    team.set_secret("MODEL_KEY", "sk-test-key-0123456789", hosts=["api.example.com"])
    assert send(agent).json()["error"]["code"] == "missing_secret"
    assert model.requests == []


def test_approval_pauses_without_a_worker_and_resumes(team, model, weather):
    model.will(Say(calls=[OSLO, LIMA]), "Done.")
    agent = team.add_agent(["weather"], require_approval=True)
    response = send(agent)
    assert (response.status_code, response.json()["status"]) == (202, "awaiting_approval")
    turn = response.json()
    eventually(lambda: Turn.objects.get(pk=turn["id"]).worker == "")
    assert send(agent, conversation_id=turn["conversation_id"]).status_code == 409
    oslo, lima = agent.api.get(f"/agent/messages/{turn['id']}").json()["calls"]
    team.owner.api.ok("POST", f"/executions/{oslo['id']}/approve")
    team.owner.api.ok("POST", f"/executions/{lima['id']}/deny", {"reason": "Too far"})
    assert finished(agent, turn)["text"] == "Done."
    assert "Too far" in results_in(model.requests[1])[1]
    assert len(weather.requests) == 1


def test_step_that_is_repeated_after_a_crash_runs_no_call_twice(team, model, weather):
    model.will(Say(calls=[OSLO]), "Done.")
    agent = team.add_agent(["weather"])
    turn = send(agent).json()
    # As a worker leaves it that dies after starting the call, before it can note that. No message is queued.
    Turn.objects.get(pk=turn["id"]).steps.last().delete()
    ToolUse.objects.filter(step__turn=turn["id"]).update(execution_id="", status="queued", result=None)
    Turn.objects.filter(pk=turn["id"]).update(
        status="running", ended_at=None, worker="dead", held_until=timezone.now()
    )
    again = finished(agent, turn)
    assert (again["text"], again["calls"]) == ("Done.", turn["calls"])
    assert len(weather.requests) == 1


def test_caps_and_runtime_params_follow_messages_and_conversations(team, model):
    code = "async (args, {agent}) => (agent.runtimeParams.n = (agent.runtimeParams.n ?? 0) + 1)"
    team.add_tool(name="count", description="Counts.", kind="javascript", config={"code": code})
    agent = team.add_agent([{"tool_id": "count", "max_calls_per_conversation": 3}], max_calls_per_message=2)

    def outcomes(conversation, calls):
        model.will(*[Say(calls=[("count", {})])] * calls, "Done.")
        turn = send(agent, conversation_id=conversation).json()
        return [call["result"] or call["error"]["code"] for call in turn["calls"]]

    assert outcomes("a", 3) == [1, 2, "call_limit"]
    assert outcomes("a", 2) == [3, "call_limit"]
    assert outcomes("b", 1) == [1]


def test_loop_ends_at_the_step_limit(team, model):
    model.will(Say(calls=[("again", {})]))
    assert send(team.add_agent()).json()["error"]["code"] == "step_limit"
    assert len(model.requests) == loop.MAX_STEPS


def test_with_the_log_off_no_argument_or_result_outlasts_the_turn(team, model, weather):
    model.will(Say(calls=[OSLO, ("weather", {"town": "Oslo"})]), "Done.")
    agent = team.add_agent(["weather"], log_executions=False)
    turn = send(agent, context={"home": "Oslo"}).json()
    assert "clear over Oslo" in results_in(model.requests[1])[0]
    kept = [
        *ToolUse.objects.filter(step__turn=turn["id"]).values(),
        *Execution.objects.filter(agent_id=agent.id).values(),
        *Turn.objects.filter(pk=turn["id"]).values(),
    ]
    assert "Oslo" not in str(kept)
    send(agent, conversation_id=turn["conversation_id"])
    assert "erased" in results_in(model.requests[2])[0]


def test_events_stream_the_text_and_stop_keeps_it(team, model, weather):
    pause = threading.Event()
    model.will(Say("So far, so good.", [OSLO], pause=pause))
    agent = team.add_agent(["weather"])
    turn, text = send(agent, wait=False).json(), ""
    with agent.api.get(f"/agent/messages/{turn['id']}/events", stream=True) as events:
        for data in (json.loads(line[5:]) for line in events.iter_lines() if line.startswith(b"data:")):
            if "offset" in data and (text := text[: data["offset"]] + data["text"]) == "So far, so good.":
                agent.api.ok("POST", f"/agent/messages/{turn['id']}/cancel")
    pause.set()
    assert (data["error"]["code"], data["text"]) == ("cancelled", "So far, so good.")
    model.will("Fine.")
    assert send(agent, conversation_id=turn["conversation_id"]).json()["text"] == "Fine."
    assert weather.requests == []


def test_stop_withdraws_a_call_that_awaits_approval(team, model, weather):
    model.will(Say(calls=[OSLO]))
    agent = team.add_agent(["weather"], require_approval=True)
    stopped = agent.api.ok("POST", f"/agent/messages/{send(agent).json()['id']}/cancel")
    assert stopped["calls"][0]["error"]["code"] == "cancelled"
    assert team.owner.api.post(f"/executions/{stopped['calls'][0]['id']}/approve").status_code == 409


def test_revoking_the_key_ends_its_turn(team, model, weather):
    pause = threading.Event()
    model.will(Say(calls=[OSLO], pause=pause))
    agent = team.add_agent(["weather"])
    turn = Turn.objects.filter(pk=send(agent, wait=False).json()["id"])
    eventually(lambda: model.requests)
    team.owner.api.ok("DELETE", f"/agents/{agent.id}/keys/{agent.key_id}")
    pause.set()
    assert eventually(lambda: turn.exclude(ended_at=None).first()).error["code"] == "not_allowed"
    assert weather.requests == []


def test_repeated_idempotency_key_is_one_message(team, model):
    model.will("Hello.")
    agent, headers = team.add_agent(), {"Idempotency-Key": "once"}
    replies = at_once(
        4, lambda _: agent.api.post("/agent/messages", json={"message": "Hi"}, headers=headers).json()
    )
    assert len({reply["id"] for reply in replies}) == len(model.requests) == 1
    assert agent.api.post("/agent/messages", json={"message": "Other"}, headers=headers).status_code == 409


def test_tool_search_and_large_results_reach_the_model_in_a_size_it_can_take(team, model, weather):
    weather.reply(body="x" * 300_000, headers={"Content-Type": "text/plain"})
    model.will(Say(calls=[("call_tool", {"name": "weather", "arguments": {"city": "Oslo"}})]), "Done.")
    [call] = send(team.add_agent(["weather"], tool_search=True)).json()["calls"]
    assert [tool["function"]["name"] for tool in model.requests[0].json["tools"]] == [
        "search_tools",
        "call_tool",
    ]
    assert (call["tool"], len(call["result"])) == ("weather", 300_000)
    assert results_in(model.requests[1])[0].endswith("(200,000 more characters)")


def test_conversation_is_only_for_whoever_had_it(team, model):
    model.will("Hello.")
    agent = team.add_agent()
    turn = send(agent, "My key is sk-test-key-0123456789", conversation_id="mine").json()
    assert model.requests[0].json["messages"] == [{"role": "user", "content": "My key is [redacted]"}]
    other = team.owner.api.add_key(agent.id)
    assert other.api.get(f"/agent/messages/{turn['id']}").status_code == 404
    send(other, conversation_id="mine")
    assert len(model.requests[1].json["messages"]) == 1
    assert send(team.owner.api.add_key(agent.id, role="viewer")).status_code == 403

    url = team.admin.pages.post(f"/agents/{agent.id}/chat", {"message": "Between us"}).url
    assert "Between us" in team.admin.pages.get(url).text
    assert "Between us" not in team.owner.pages.get(f"/agents/{agent.id}/chat").text
    assert [team.owner.pages.get(url).status_code, team.owner.pages.post(f"{url}/delete").status_code] == [
        404,
        404,
    ]
    assert team.member.pages.post(f"/agents/{agent.id}/chat", {"message": "Hi"}).status_code == 403


def test_conversations_last_as_long_as_the_log(team, model):
    model.will("Hello.")
    agent = team.add_agent()
    for handle in ("old", "new"):
        send(agent, conversation_id=handle)
    kept = Conversation.objects.filter(agent=agent.id)
    kept.filter(handle="old").update(updated_at=timezone.now() - timedelta(days=31))
    upkeep.prune()
    assert [each.handle for each in kept] == ["new"]


@pytest.mark.parametrize(
    "body", [{"message": " "}, {"message": "a\0"}, {"message": "x" * 100_001}, {"context": []}]
)
def test_bad_message_is_refused(team, model, body):
    assert send(team.add_agent(), **body).status_code == 422
