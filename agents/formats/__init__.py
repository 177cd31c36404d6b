"""Tools, calls and results as each model provider spells them."""

from agents.formats.anthropic import AnthropicFormat
from agents.formats.base import Format, ToolCall, field, objects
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
CUT_OFF = ("length", "max_tokens", "model_context_window_exceeded", "incomplete")


def read_turn(turn: JSON, name: str) -> list[ToolCall]:
    """The calls in a model's turn. One in another format is refused, or its calls would go unanswered."""
    if calls := FORMATS[name].read_calls(turn):
        _check_runnable(turn)
        return calls
    for other, spelling in FORMATS.items():
        if spelling.read_calls(turn):
            raise Invalid.field("message", f"has calls in the {other} format. Send it with ?format={other}.")
    return []


def _check_runnable(turn: JSON) -> None:
    if any(
        item.get("role") == "tool" or item.get("type") == "function_call_output" for item in objects(turn)
    ):
        raise Invalid.field(
            "message", "has results, so its calls would run again. Send only the model's last turn."
        )
    reply = next(iter(objects(field(turn, "choices") or field(turn, "candidates"))), turn)
    reasons = [field(reply, name) for name in ("finish_reason", "finishReason", "stop_reason", "status")]
    # A call that was cut off can still be valid JSON, without its last arguments.
    if any(str(reason).lower() in CUT_OFF for reason in reasons):
        raise Invalid.field("message", "was cut off, so none of its calls ran. Allow the model more tokens.")
