"""A stand-in for each provider's model, in its wire format: it calls one tool, then repeats the result."""

import json


def chat_turn(*calls):
    tool_calls = [
        {"id": f"call_{at}", "type": "function", "function": {"name": name, "arguments": _text(arguments)}}
        for at, (name, arguments) in enumerate(calls)
    ]
    return {"role": "assistant", "content": None, "tool_calls": tool_calls}


def responses_turn(*calls):
    return [
        {"type": "function_call", "call_id": f"call_{at}", "name": name, "arguments": _text(arguments)}
        for at, (name, arguments) in enumerate(calls)
    ]


def anthropic_turn(*calls):
    blocks = [
        {"type": "tool_use", "id": f"call_{at}", "name": name, "input": arguments}
        for at, (name, arguments) in enumerate(calls)
    ]
    return {"role": "assistant", "content": [{"type": "text", "text": "One moment."}, *blocks]}


def gemini_turn(*calls):
    parts = [
        {"functionCall": {"id": f"call_{at}", "name": name, "args": arguments}, "thoughtSignature": "c2ln"}
        for at, (name, arguments) in enumerate(calls)
    ]
    return {"role": "model", "parts": parts}


def _text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


TURNS = {
    "openai": chat_turn,
    "openai-responses": responses_turn,
    "anthropic": anthropic_turn,
    "gemini": gemini_turn,
}


def model_that_calls(name, arguments):
    """A handler for an Upstream. The path tells which API is spoken."""

    def answer(request):
        assert name in json.dumps(request.json["tools"])
        apis = {"completions": _chat, "responses": _responses, "messages": _anthropic}
        return apis.get(request.path.rpartition("/")[2], _gemini)(request.json, (name, arguments))

    return answer


def provider_settings(url):
    """The environment that points each official SDK at `url`."""
    return {
        "OPENAI_BASE_URL": f"{url}/v1",
        "ANTHROPIC_BASE_URL": url,
        "GOOGLE_GEMINI_BASE_URL": url,
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
        **dict.fromkeys(["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"], "stand-in"),
    }


def _chat(body, call):
    last = body["messages"][-1]
    done = last["role"] == "tool"
    message = {"role": "assistant", "content": f"It says {last['content']}"} if done else chat_turn(call)
    choice = {"index": 0, "message": message, "finish_reason": "stop" if done else "tool_calls"}
    return {
        "id": "chat_1",
        "object": "chat.completion",
        "created": 1,
        "model": body["model"],
        "choices": [choice],
    }


def _responses(body, call):
    last, output = body["input"][-1], responses_turn(call)
    if last.get("type") == "function_call_output":
        text = {"type": "output_text", "text": f"It says {last['output']}", "annotations": []}
        output = [
            {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [text]}
        ]
    reply = {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": body["model"],
        "status": "completed",
    }
    return reply | {"output": output, "tools": [], "tool_choice": "auto", "parallel_tool_calls": True}


def _anthropic(body, call):
    last = body["messages"][-1]["content"]
    turn = anthropic_turn(call) | {"stop_reason": "tool_use"}
    if isinstance(last, list):
        turn |= {
            "content": [{"type": "text", "text": f"It says {last[0]['content']}"}],
            "stop_reason": "end_turn",
        }
    usage = {"input_tokens": 1, "output_tokens": 1}
    return {"id": "msg_1", "type": "message", "model": body["model"], "usage": usage, **turn}


def _gemini(body, call):
    turn = gemini_turn(call)
    if result := body["contents"][-1]["parts"][0].get("functionResponse"):
        assert body["contents"][-2] == turn
        turn = {"role": "model", "parts": [{"text": f"It says {result['response']}"}]}
    return {"candidates": [{"content": turn, "finishReason": "STOP"}]}
