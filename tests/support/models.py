"""A model on loopback that follows a script, and streams as OpenAI's and Anthropic's APIs do."""

import json
import threading
from dataclasses import dataclass, field

from tests.support.upstream import Reply, Upstream


@dataclass
class Say:
    text: str = ""
    # Of (name, arguments). Text is sent as it is, even if it is not JSON.
    calls: list = field(default_factory=list)
    pause: threading.Event | None = None  # The stream waits for it after the text.
    ending: str = "whole"  # Or `length` for the token limit, or `broken` for a stream that just stops.


def _pieces(text):
    return [text[at : at + 7] for at in range(0, len(text), 7)]


def _text_of(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def streamed(*deltas, reason="tool_calls"):
    """A reply of Chat Completions with exactly these deltas, for what other servers than OpenAI's send."""
    choices = [*({"delta": delta} for delta in deltas), {"delta": {}, "finish_reason": reason}]
    body = "".join(f"data: {json.dumps({'choices': [choice]})}\n\n" for choice in choices)
    return Reply(body=body, headers={"Content-Type": "text/event-stream"})


class ScriptedModel(Upstream):
    def __init__(self):
        super().__init__()
        self.script = []
        self.handle(self._answer)

    def will(self, *replies):
        """Each is a Say, a text, or a Reply for an HTTP error. The last one is repeated."""
        self.script = [Say(reply) if isinstance(reply, str) else reply for reply in replies]

    def provide(self, team, kind="openai"):
        team.set_secret("MODEL_KEY", "sk-test-key-0123456789")
        address = self.url if kind == "anthropic" else f"{self.url}/v1"
        provider = {"kind": kind, "base_url": address, "secret": "MODEL_KEY", "models": ["scripted"]}
        team.owner.api.ok("PUT", "/providers/main", provider)

    def _answer(self, request):
        say = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        if isinstance(say, Reply):
            return say
        events = {"/v1/chat/completions": _openai_events, "/v1/messages": _anthropic_events}[request.path]
        handler = request.handler
        handler.send_response(200)
        handler.send_header("Content-Type", "text/event-stream")
        handler.send_header("Transfer-Encoding", "chunked")
        handler.end_headers()
        for text in events(say, len(self.requests)):
            handler.wfile.write(b"%x\r\n%s\r\n" % (len(text.encode()), text.encode()))
        handler.wfile.write(b"0\r\n\r\n")
        return None


def _openai_events(say, number):
    def chunk(delta=None, finish_reason=None, **more):
        choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish_reason}]
        body = {
            "id": f"chatcmpl-{number}",
            "object": "chat.completion.chunk",
            "created": 1,
            "model": "scripted",
        }
        return f"data: {json.dumps(body | {'choices': choices} | more)}\n\n"

    yield chunk({"role": "assistant", "content": ""})
    yield from (chunk({"content": piece}) for piece in _pieces(say.text))
    if say.pause:
        say.pause.wait(60)
    for index, (name, arguments) in enumerate(say.calls):
        start = {"index": index, "id": f"call_{number}_{index}", "type": "function"}
        yield chunk({"tool_calls": [start | {"function": {"name": name, "arguments": ""}}]})
        for piece in _pieces(_text_of(arguments)):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    if say.ending != "broken":
        yield chunk({}, "length" if say.ending == "length" else "tool_calls" if say.calls else "stop")
        yield chunk(usage={"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110})
        yield "data: [DONE]\n\n"


def _anthropic_events(say, number):
    def event(kind, **body):
        return f"event: {kind}\ndata: {json.dumps({'type': kind, **body})}\n\n"

    def block(index, start, deltas):
        yield event("content_block_start", index=index, content_block=start)
        yield from (event("content_block_delta", index=index, delta=delta) for delta in deltas)
        yield event("content_block_stop", index=index)

    message = {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [],
    }
    yield event("message_start", message=message | {"usage": {"input_tokens": 100, "output_tokens": 1}})
    yield event("ping")
    thoughts = [
        {"type": "thinking_delta", "thinking": "Hm."},
        {"type": "signature_delta", "signature": "c2ln"},
    ]
    yield from block(0, {"type": "thinking", "thinking": "", "signature": ""}, thoughts)
    yield from block(
        1, {"type": "text", "text": ""}, [{"type": "text_delta", "text": p} for p in _pieces(say.text)]
    )
    if say.pause:
        say.pause.wait(60)
    for index, (name, arguments) in enumerate(say.calls, 2):
        start = {"type": "tool_use", "id": f"toolu_{number}_{index}", "name": name, "input": {}}
        pieces = _pieces(_text_of(arguments))
        yield from block(
            index, start, [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        )
    if say.ending != "broken":
        reason = "max_tokens" if say.ending == "length" else "tool_use" if say.calls else "end_turn"
        yield event(
            "message_delta", delta={"stop_reason": reason, "stop_sequence": None}, usage={"output_tokens": 10}
        )
        yield event("message_stop")
