"""Checks what Hive writes against each official SDK's own types, and reads it back."""

import json
from functools import cache

from pydantic import TypeAdapter


@cache
def _types():
    from anthropic.types import MessageParam, ToolParam
    from google.genai import types
    from openai.types.chat import ChatCompletionFunctionToolParam, ChatCompletionToolMessageParam
    from openai.types.responses import FunctionToolParam
    from openai.types.responses.response_input_param import FunctionCallOutput

    pairs = {
        "openai": (ChatCompletionFunctionToolParam, ChatCompletionToolMessageParam),
        "openai-responses": (FunctionToolParam, FunctionCallOutput),
        "anthropic": (ToolParam, MessageParam),
        "gemini": (types.Tool, types.Content),
    }
    return {name: [TypeAdapter(kind) for kind in pair] for name, pair in pairs.items()}


def _check(adapter, values):
    """A field that the type does not have would be dropped on the way through."""
    for value in values:
        accepted = adapter.validate_python(value)
        if hasattr(accepted, "model_dump"):
            accepted = accepted.model_dump(by_alias=True, exclude_unset=True)
        assert json.loads(json.dumps(accepted, default=list)) == value


def check_tools(format, tools):
    _check(_types()[format][0], tools)


def check_results(format, messages):
    _check(_types()[format][1], messages)


def declarations(tools):
    """Each tool's name, description and schema, from any format."""
    found = [
        item for tool in tools for item in tool.get("functionDeclarations", [tool.get("function", tool)])
    ]
    schema_fields = ("parameters", "input_schema", "parametersJsonSchema")
    return [
        (item["name"], item["description"], *filter(None, map(item.get, schema_fields))) for item in found
    ]


def outputs(messages):
    """Each call's id and output, from any format."""
    found = []
    for message in messages:
        if "parts" in message:
            for response in (part["functionResponse"] for part in message["parts"]):
                [value] = response["response"].values()
                found.append(
                    (response["id"], value if isinstance(value, str) else json.dumps(value, separators=",:"))
                )
        elif message.get("role") == "user":
            found += [(block["tool_use_id"], block["content"]) for block in message["content"]]
        elif message.get("role") == "tool":
            found.append((message["tool_call_id"], message["content"]))
        else:
            found.append((message["call_id"], message["output"]))
    return found
