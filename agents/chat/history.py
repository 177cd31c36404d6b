"""A conversation's rows as the messages of one provider. Any provider can take over from another."""

import re

from agents.chat.dialects import dialect_of, format_of
from agents.formats import FORMATS, ToolCall
from agents.formats.base import image_of
from agents.models import ToolUse, Turn
from agents.results import media_of, result_text
from hive.common.jsontext import JSONObject
from tools.execution.outcomes import shorten
from tools.models import Execution

MAX_RESULT_TEXT = 100_000  # About 25,000 tokens. A whole megabyte would end most conversations.
CALL_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
ERASED = "The call succeeded. Its arguments and result were erased, because this agent's log is off."


def messages_of(conversation_id: str, kind: str, model: str) -> list[JSONObject]:
    dialect, spelling = dialect_of(kind), FORMATS[format_of(kind)]
    messages: list[JSONObject] = []
    ids: set[str] = set()
    for turn in (
        Turn.objects.filter(conversation=conversation_id).order_by("pk").prefetch_related("steps__uses")
    ):
        _say(messages, "user", turn.text)
        for step in turn.steps.all():
            if not (uses := [(use, _as_call(use, ids)) for use in step.uses.all()]):
                _say(messages, "assistant", step.text)
                continue
            own = step.model == model
            calls = [(call, use.signature if own else None) for use, call in uses]
            messages.append(dialect.assistant_message(step.text, calls, step.reasoning if own else None))
            messages += spelling.results([(call, _outcome(use, dialect.sees_images)) for use, call in uses])
    # What a failed request left of its answer is written afresh: providers refuse to continue it.
    return messages[:-1] if messages[-1]["role"] == "assistant" else messages


def _say(messages: list[JSONObject], role: str, text: str) -> None:
    """A turn that failed leaves two messages of one role in a row, which many local models refuse."""
    if messages and messages[-1]["role"] == role and isinstance(messages[-1]["content"], str):
        messages[-1]["content"] += f"\n\n{text}"
    elif text:
        messages.append({"role": role, "content": text})


def _as_call(use: ToolUse, ids: set[str]) -> ToolCall:
    """A provider would refuse the whole request over a model's bad id, name or arguments. The result explains those."""
    call_id = (
        use.call_id if CALL_ID.fullmatch(use.call_id) and use.call_id not in ids else f"call_hive_{use.pk}"
    )
    ids.add(call_id)
    name = re.sub(r"[^A-Za-z0-9_-]", "_", use.name)[:64] or "unnamed"
    return ToolCall(call_id, name, use.arguments if isinstance(use.arguments, dict) else {})


def _outcome(use: ToolUse, sees_images: bool) -> Execution:
    outcome = Execution(
        status=use.status, result=use.result, error_code=use.error_code, error_message=use.error_message
    )
    if use.erased:
        outcome.result = ERASED
    elif not (media := media_of(outcome)):
        outcome.result = shorten(result_text(outcome), MAX_RESULT_TEXT)
    elif not (sees_images and image_of(outcome)):
        outcome.result = (
            f"The tool returned a file of the type {media['content_type']}, which cannot be shown to you."
        )
    return outcome
