"""Tools and results as MCP spells them."""

from agents.mcp.schemas import output_schema, published
from agents.results import media_of, result_text
from agents.tool_search import hints_of
from hive.common import jsontext
from hive.common.jsontext import Encoded, JSONObject
from tools.kinds.base import Definition
from tools.models import Execution, Status


def describe_tool(definition: Definition, modern: bool) -> JSONObject:
    hints = hints_of(definition)
    tool: JSONObject = {
        "name": definition.name,
        "title": definition.display_name or definition.name,
        "description": definition.description,
        "inputSchema": published(definition.input_schema),
        # A client assumes the worst where a hint is missing, which is right when Hive cannot tell.
        "annotations": {"readOnlyHint": hints.read_only}
        | ({"destructiveHint": hints.destructive} if hints.read_only or hints.destructive else {}),
    }
    if schema := output_schema(definition, modern):
        tool["outputSchema"] = schema
    return tool


def call_result(execution: Execution, definition: Definition | None, modern: bool) -> JSONObject:
    meta = {"hive/execution_id": execution.id, **(execution.metadata or {})}
    if execution.status != Status.SUCCESS:
        return {"content": [{"type": "text", "text": result_text(execution)}], "isError": True, "_meta": meta}
    content = _content(execution)
    result: JSONObject = {"content": [content], "isError": False, "_meta": meta}
    is_object = content["type"] == "text" and isinstance(execution.result, dict)
    if is_object or (definition and output_schema(definition, modern)):
        result["structuredContent"] = execution.stored_result or execution.result
    return result


def _content(execution: Execution) -> JSONObject:
    media = media_of(execution)
    if media and (medium := media["content_type"].partition("/")[0]) in ("image", "audio"):
        return {"type": medium, "data": media["base64"], "mimeType": media["content_type"]}
    return {"type": "text", "text": result_text(execution)}


def tool_list(definitions: list[Definition], modern: bool) -> Encoded:
    return Encoded(jsontext.dumps([describe_tool(definition, modern) for definition in definitions]))
