"""Chat Completions: OpenAI's, and that of every compatible server."""

from contextlib import suppress

import httpx2
from openai import OpenAI, omit
from openai.types.chat.chat_completion_chunk import ChoiceDeltaToolCall

from agents.chat.dialects.base import Dialect, Reply, Request, RequestedCall
from agents.formats import ToolCall
from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject

NO_KEY = "none"  # The SDK insists on one, and would otherwise read the operator's environment.


class OpenAIDialect(Dialect):
    sees_images = False
    wants_all_reasoning = True  # DeepSeek refuses a conversation that lacks any.

    def assistant_message(self, text: str, calls: list[tuple[ToolCall, JSON]], reasoning: JSON) -> JSONObject:
        tool_calls = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": jsontext.dumps(call.arguments)},
            }
            | ({"extra_content": signature} if signature else {})
            for call, signature in calls
        ]
        message = {"role": "assistant", "content": text or None} | (
            {"tool_calls": tool_calls} if calls else {}
        )
        return message | ({"reasoning_content": "".join(reasoning)} if reasoning else {})

    def stream(self, request: Request, client: httpx2.Client, reply: Reply) -> None:
        sdk = OpenAI(
            api_key=request.key or NO_KEY,
            base_url=request.base_url,
            http_client=client,
            default_headers={"OpenAI-Organization": omit, "OpenAI-Project": omit},  # type: ignore[dict-item]
        )
        messages: JSON = [{"role": "system", "content": request.system}] if request.system else []
        tools: JSON = request.tools or omit
        by_index: dict[int, RequestedCall] = {}
        with sdk.chat.completions.create(
            model=request.model,
            messages=messages + request.messages,
            tools=tools,
            stream=True,
            stream_options={"include_usage": True},
        ) as chunks:
            for chunk in chunks:
                if chunk.usage:
                    reply.input_tokens, reply.output_tokens = (
                        chunk.usage.prompt_tokens,
                        chunk.usage.completion_tokens,
                    )
                for choice in (chunk.choices or [])[:1]:
                    reply.stop_reason = choice.finish_reason or reply.stop_reason
                    if not (delta := choice.delta):
                        continue
                    reply.text.append(_text_in(delta.content or delta.refusal or ""))
                    if thought := getattr(delta, "reasoning_content", None):
                        reply.reasoning = reply.reasoning or []
                        reply.reasoning.append(thought)
                    for part in delta.tool_calls or ():
                        _add_to_calls(part, by_index, reply)
        reply.calls = [
            call for at, call in enumerate(reply.calls) if not _repeated(call, reply.calls[at + 1 :])
        ]


def _text_in(content: JSON) -> str:
    """Mistral's reasoning models send a list of parts."""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _add_to_calls(part: ChoiceDeltaToolCall, by_index: dict[int, RequestedCall], reply: Reply) -> None:
    call, call_id = by_index.get(part.index), str(part.id or "")
    name, piece = (part.function.name or "", part.function.arguments) if part.function else ("", None)
    piece = piece if isinstance(piece, str) else "" if piece is None else jsontext.dumps(piece)
    if call is None or _starts_another(call, call_id, name, piece):
        call = by_index[part.index] = RequestedCall()
        reply.calls.append(call)
    call.id, call.name = call.id or call_id, call.name or name
    call.signature = getattr(part, "extra_content", None) or call.signature
    call.arguments.append(piece)


def _starts_another(call: RequestedCall, call_id: str, name: str, piece: str) -> bool:
    """Some servers give every call the same index and id, and others repeat the name with each piece."""
    if not (name and call.name):
        return False
    if name != call.name or (call_id and call.id and call_id != call.id):
        return True
    with suppress(ValueError):
        return piece.lstrip().startswith("{") and isinstance(jsontext.loads("".join(call.arguments)), dict)
    return False


def _repeated(call: RequestedCall, later: list[RequestedCall]) -> bool:
    """LocalAI sends a call, or its start, again under another index. It must run once."""
    return bool(call.id) and any(
        (other.id, other.name) == (call.id, call.name)
        and "".join(other.arguments).startswith("".join(call.arguments))
        for other in later
    )
