"""Tools, calls and results as each model provider spells them."""

from agents.formats.anthropic import AnthropicFormat
from agents.formats.base import Format, ToolCall
from agents.formats.gemini import GeminiFormat
from agents.formats.openai import ChatFormat, ResponsesFormat
from hive.common.errors import Invalid
from hive.common.jsontext import JSON

__all__ = ["FORMATS", "Format", "ToolCall", "read_turn"]

FORMATS: dict[str, Format] = {
    "openai": ChatFormat(),
    "openai-responses": ResponsesFormat(),
    "anthropic": AnthropicFormat(),
    "gemini": GeminiFormat(),
}


def read_turn(turn: JSON, name: str) -> list[ToolCall]:
    """The calls in a model's turn. One in another format is refused, or its calls would go unanswered."""
    if calls := FORMATS[name].read_calls(turn):
        return calls
    for other, spelling in FORMATS.items():
        if spelling.read_calls(turn):
            raise Invalid.field("message", f"has calls in the {other} format. Send it with ?format={other}.")
    return []
