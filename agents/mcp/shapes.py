"""Tools and results as MCP spells them."""

import re

from agents.results import media_of, result_text
from agents.tool_search import hints_of
from hive.common import jsontext
from hive.common.jsontext import JSONObject
from tools.kinds.base import Definition
from tools.models import Execution, Status
from tools.schemas.publishing import portable
from tools.schemas.walking import subschemas

DRAFT_7 = "http://json-schema.org/draft-07/schema#"
# Without `$schema`, MCP means draft 2020-12, which reads these keywords in another way than Hive does.
DRAFT_7_ONLY = {"additionalItems", "dependencies"}
# Hive does not hold a result to these, so a client that did would throw away a success.
UNCHECKED = ("format", "nullable", "id")
# A regular expression that reads alike in Python and, with the u flag, in JavaScript.
COMMON_PATTERN = re.compile(
    r"""(?: \\[dDwWsSbBnrt^$\\.*+?()\[\]{}|/]
          | \[ (?: \\[dDwWsS](?!-[^\]]) | \\[nrt^$\\.*+?()\[\]{}|/-] | [^\\\[\]] )+ \]
          | \( (?: \?[:=!] | (?!\?) )
          | (?: \{\d++,?\d*+\} | [*+?] ) (?!\+)
          | [^\\\[\]({}*+?]
        )*+""",
    re.VERBOSE,
)


def describe_tool(definition: Definition, modern: bool) -> JSONObject:
    hints = hints_of(definition)
    tool: JSONObject = {
        "name": definition.name,
        "title": definition.display_name or definition.name,
        "description": definition.description,
        "inputSchema": _published(definition.input_schema),
        # A client assumes the worst where a hint is missing, which is right when Hive cannot tell.
        "annotations": {"readOnlyHint": hints.read_only}
        | ({"destructiveHint": hints.destructive} if hints.read_only or hints.destructive else {}),
    }
    if schema := output_schema(definition, modern):
        tool["outputSchema"] = published = _published(schema)
        for part in subschemas(published):
            for keyword in UNCHECKED:
                part.pop(keyword, None)
    return tool


def output_schema(definition: Definition, modern: bool) -> JSONObject | None:
    """The one to list. Older revisions allow only objects."""
    schema = definition.output_schema
    if not schema or not (modern or schema.get("type") == "object"):
        return None
    return schema if all(map(_compiles_everywhere, subschemas(schema))) else None


def _compiles_everywhere(part: JSONObject) -> bool:
    """A client compiles each output schema as it lists the tools, and one failure loses it the whole list."""
    patterns = [part.get("pattern", ""), *part.get("patternProperties", ())]
    return "draft-04" not in part.get("$schema", "") and all(map(COMMON_PATTERN.fullmatch, patterns))


def _published(schema: JSONObject) -> JSONObject:
    schema = portable(schema)
    if any(part.keys() & DRAFT_7_ONLY or isinstance(part.get("items"), list) for part in subschemas(schema)):
        schema.setdefault("$schema", DRAFT_7)
    return schema


def call_result(execution: Execution, definition: Definition | None, modern: bool) -> JSONObject:
    meta = {"hive/execution_id": execution.id, **(execution.metadata or {})}
    if execution.status != Status.SUCCESS:
        return {"content": [{"type": "text", "text": result_text(execution)}], "isError": True, "_meta": meta}
    content = _content(execution)
    result: JSONObject = {"content": [content], "isError": False, "_meta": meta}
    is_object = content["type"] == "text" and isinstance(execution.result, dict)
    if is_object or (definition and output_schema(definition, modern)):
        result["structuredContent"] = execution.result
    return result


def _content(execution: Execution) -> JSONObject:
    media = media_of(execution)
    if media and (medium := media["content_type"].partition("/")[0]) in ("image", "audio"):
        return {"type": medium, "data": media["base64"], "mimeType": media["content_type"]}
    return {"type": "text", "text": result_text(execution)}


def tool_list(definitions: list[Definition], modern: bool) -> str:
    return jsontext.dumps([describe_tool(definition, modern) for definition in definitions])
