"""Chat Completions: OpenAI's, and that of every compatible server."""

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
        message = {"role": "assistant", "content": text or None, "tool_calls": tool_calls}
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
                    reply.text.append(delta.content or delta.refusal or "")
                    if thought := getattr(delta, "reasoning_content", None):
                        reply.reasoning = reply.reasoning or []
                        reply.reasoning.append(thought)
                    for part in delta.tool_calls or ():
                        _add_to_calls(part, by_index, reply)


def _add_to_calls(part: ChoiceDeltaToolCall, by_index: dict[int, RequestedCall], reply: Reply) -> None:
    call, name = by_index.get(part.index), (part.function and part.function.name) or ""
    # Some servers send whole calls one after another, all with the same index or none.
    if call is None or (name and call.name and (not part.id or part.id != call.id)):
        call = by_index[part.index] = RequestedCall()
        reply.calls.append(call)
    call.id, call.name = call.id or part.id or "", call.name or name
    call.signature = getattr(part, "extra_content", None) or call.signature
    if piece := part.function and part.function.arguments:
        call.arguments.append(piece if isinstance(piece, str) else jsontext.dumps(piece))
