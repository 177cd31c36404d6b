from agents.formats.base import Answers, Format, ToolCall, declaration, field, objects, tool_call
from agents.results import result_text, result_value
from hive.common.jsontext import JSON, JSONObject
from tools.kinds.base import Definition
from tools.models import Execution, Status


class GeminiFormat(Format):
    def tools(self, definitions: list[Definition]) -> list[JSONObject]:
        # The older `parameters` field takes only a part of JSON Schema.
        declarations = [declaration(item, "parametersJsonSchema") for item in definitions]
        return [{"functionDeclarations": declarations}] if declarations else []

    def read_calls(self, turn: JSON) -> list[ToolCall]:
        if candidates := objects(field(turn, "candidates")):
            turn = candidates[0].get("content")
        return [
            tool_call(call.get("id") or "", call.get("name"), call.get("args"))
            for part in objects(field(turn, "parts") or turn)
            # The Python SDK dumps its objects in snake case.
            for call in objects(part.get("functionCall") or part.get("function_call"))
        ]

    def results(self, answers: Answers) -> list[JSONObject]:
        parts = [{"functionResponse": _response(call, execution)} for call, execution in answers]
        return [{"role": "user", "parts": parts}] if parts else []


def _response(call: ToolCall, execution: Execution) -> JSONObject:
    succeeded = execution.status == Status.SUCCESS
    response = {"output": result_value(execution)} if succeeded else {"error": result_text(execution)}
    return ({"id": call.id} if call.id else {}) | {"name": call.name, "response": response}
