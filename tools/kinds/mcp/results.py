"""From an MCP tool's result to Hive's."""

from base64 import b64decode
from contextlib import suppress

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from tools.errors import CallError
from tools.kinds.http.replies import binary_result
from tools.templating import as_text


def result_of(outcome: JSONObject) -> JSON:
    if outcome.get("resultType", "complete") != "complete":
        message = "The MCP server asked for more input before it would finish, which Hive cannot give it."
        raise CallError("upstream_error", message, reason="input required")
    content = outcome["content"] if isinstance(outcome.get("content"), list) else []
    items, structured = [_item(block) for block in content], outcome.get("structuredContent")
    if outcome.get("isError"):
        said = "\n".join(map(as_text, items)) or as_text(structured) or "It gave no reason."
        raise CallError("upstream_error", f"The MCP tool failed: {said}", reason="mcp tool failed")
    if structured is not None:
        return structured
    return items if len(items) > 1 else next(iter(items), None)


def _item(block: JSON) -> JSON:
    if not isinstance(block, dict):
        return block
    text = block.get("text")
    if block.get("type") == "text" and isinstance(text, str):
        if text.startswith(("{", "[")):
            with suppress(ValueError):
                return jsontext.loads(text)
        return text
    if block.get("type") in ("image", "audio"):
        with suppress(KeyError, TypeError, ValueError):
            return binary_result(str(block["mimeType"]), b64decode(block["data"]))
    return block
