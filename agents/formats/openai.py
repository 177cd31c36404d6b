from agents.formats.base import Answers, Format, ToolCall, declaration, field, image_of, objects, tool_call
from agents.results import result_text
from hive.common.jsontext import JSON, JSONObject
from tools.kinds.base import Definition
from tools.models import Execution


class ChatFormat(Format):
    """Chat Completions, which most other servers also speak."""

    def tools(self, definitions: list[Definition]) -> list[JSONObject]:
        return [{"type": "function", "function": declaration(item, "parameters")} for item in definitions]

    def read_calls(self, turn: JSON) -> list[ToolCall]:
        if choices := objects(field(turn, "choices")):
            turn = choices[0].get("message")
        return [
            tool_call(call.get("id"), *(field(call.get("function"), key) for key in ("name", "arguments")))
            for message in objects(turn)
            for call in objects(message.get("tool_calls"))
        ]

    def results(self, answers: Answers) -> list[JSONObject]:
        return [
            {"role": "tool", "tool_call_id": call.id, "content": result_text(execution)}
            for call, execution in answers
        ]


class ResponsesFormat(Format):
    def tools(self, definitions: list[Definition]) -> list[JSONObject]:
        # Without the flag this API tries strict mode, which makes every parameter required.
        return [
            {"type": "function", **declaration(item, "parameters"), "strict": False} for item in definitions
        ]

    def read_calls(self, turn: JSON) -> list[ToolCall]:
        return [
            tool_call(item.get("call_id"), item.get("name"), item.get("arguments"))
            for item in objects(field(turn, "output") or turn)
            if item.get("type") == "function_call"
        ]

    def results(self, answers: Answers) -> list[JSONObject]:
        return [
            {"type": "function_call_output", "call_id": call.id, "output": _output(execution)}
            for call, execution in answers
        ]


def _output(execution: Execution) -> JSON:
    if image := image_of(execution):
        return [
            {"type": "input_image", "image_url": f"data:{image['content_type']};base64,{image['base64']}"}
        ]
    return result_text(execution)
