from agents.formats.base import Answers, Format, ToolCall, declaration, field, image_of, objects, tool_call
from agents.results import result_text
from hive.common.jsontext import JSON, JSONObject
from tools.kinds.base import Definition
from tools.models import Execution, Status


class AnthropicFormat(Format):
    def tools(self, definitions: list[Definition]) -> list[JSONObject]:
        return [declaration(item, "input_schema") for item in definitions]

    def read_calls(self, turn: JSON) -> list[ToolCall]:
        return [
            tool_call(block.get("id"), block.get("name"), block.get("input"))
            for block in objects(field(turn, "content") or turn)
            if block.get("type") == "tool_use"
        ]

    def results(self, answers: Answers) -> list[JSONObject]:
        blocks = [
            {"type": "tool_result", "tool_use_id": call.id, "content": _content(execution)}
            | ({} if execution.status == Status.SUCCESS else {"is_error": True})
            for call, execution in answers
        ]
        return [{"role": "user", "content": blocks}] if blocks else []


def _content(execution: Execution) -> JSON:
    if image := image_of(execution):
        source = {"type": "base64", "media_type": image["content_type"], "data": image["base64"]}
        return [{"type": "image", "source": source}]
    return result_text(execution)
