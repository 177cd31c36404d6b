"""Anthropic's Messages."""

import httpx2
from anthropic import Anthropic, omit

from agents.chat.dialects.base import Dialect, Reply, Request, RequestedCall
from agents.formats import ToolCall
from hive.common.jsontext import JSON, JSONObject

MAX_TOKENS = 8192  # The API requires a limit.


class AnthropicDialect(Dialect):
    sees_images = True
    wants_all_reasoning = False  # A thought is refused once the prompt or the tools have changed.

    def assistant_message(self, text: str, calls: list[tuple[ToolCall, JSON]], reasoning: JSON) -> JSONObject:
        said = [{"type": "text", "text": text}] if text else []
        uses = [
            {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}
            for call, _ in calls
        ]
        return {"role": "assistant", "content": [*(reasoning or []), *said, *uses]}

    def stream(self, request: Request, client: httpx2.Client, reply: Reply) -> None:
        sdk = Anthropic(api_key=request.key, base_url=request.base_url, http_client=client)
        messages: JSON = request.messages
        tools: JSON = request.tools or omit
        # Raw events: the SDK's helper completes broken JSON, and a tool must not run on a guess.
        with sdk.messages.create(
            model=request.model,
            max_tokens=MAX_TOKENS,
            system=request.system or omit,
            messages=messages,
            tools=tools,
            stream=True,
        ) as events:
            for event in events:
                _read(event.to_dict(warnings=False), reply)


def _read(event: JSON, reply: Reply) -> None:
    match event:
        case {"type": "message_start", "message": {"usage": usage}}:
            kinds = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
            reply.input_tokens = sum(usage.get(kind) or 0 for kind in kinds)
        case {"type": "message_delta", "delta": delta}:
            reply.stop_reason = delta.get("stop_reason") or reply.stop_reason
            reply.output_tokens = (event.get("usage") or {}).get("output_tokens")
        case {"content_block": {"type": "tool_use", "id": call_id, "name": name}}:
            reply.calls.append(RequestedCall(call_id, name))
        case {"content_block": {"type": "thinking" | "redacted_thinking"} as block}:
            reply.reasoning = [*(reply.reasoning or []), block]
        case {"delta": {"type": "text_delta", "text": text}}:
            reply.text.append(text)
        case {"delta": {"type": "input_json_delta", "partial_json": piece}}:
            reply.calls[-1].arguments.append(piece)
        case {"delta": {"type": "thinking_delta", "thinking": thought}}:
            reply.reasoning[-1]["thinking"] += thought
        case {"delta": {"type": "signature_delta", "signature": signature}}:
            reply.reasoning[-1]["signature"] = signature
