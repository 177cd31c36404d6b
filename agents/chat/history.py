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
MAX_ABRIDGED_TEXT = 1000
UNFINISHED = "[This reply was stopped or failed before its end.]"
ERASED = "The call succeeded. Its arguments and result were erased, because this agent's log is off."


def author(kind: str, model: str) -> str:
    """Ids, signatures and reasoning go back only to the model that wrote them, in the format that it used."""
    return f"{format_of(kind)}/{model}"[:200]


def messages_of(conversation_id: str, kind: str, model: str, *, abridged: bool = False) -> list[JSONObject]:
    """Abridged, they have only the start of earlier turns' results, and nothing else that can be spared."""
    dialect, spelling = dialect_of(kind), FORMATS[format_of(kind)]
    messages: list[JSONObject] = []
    ids: set[str] = set()
    for turn in (
        Turn.objects.filter(conversation=conversation_id).order_by("pk").prefetch_related("steps__uses")
    ):
        messages.append({"role": "user", "content": turn.text})
        brief = abridged and bool(turn.ended_at)
        reasons = dialect.wants_all_reasoning or not (abridged or turn.ended_at)
        answer, reasoning = "", None
        for step in turn.steps.all():
            own = step.model == author(kind, model)
            reasoning = step.reasoning if own and reasons else None
            if not (uses := [(use, _as_call(use, own, ids)) for use in step.uses.all()]):
                answer = step.text
                continue
            calls = [(call, use.signature if own else None) for use, call in uses]
            messages.append(dialect.assistant_message(step.text, calls, reasoning))
            messages += spelling.results(
                [(call, _outcome(use, dialect.sees_images, brief)) for use, call in uses]
            )
        # Every earlier message gets a reply. Many models refuse a conversation in which one has none,
        # and the rest would take a request that was stopped for one that still stands.
        if turn.ended_at:
            answer = answer if answer and not turn.error else f"{answer}\n\n{UNFINISHED}".strip()
            messages.append(dialect.assistant_message(answer, [], reasoning))
    return messages


def _as_call(use: ToolUse, own: bool, ids: set[str]) -> ToolCall:
    """A provider would refuse the whole request over a model's bad id, name or arguments. The result explains those."""
    # Nine letters or digits is the only form that Mistral's models take, and every other takes it too.
    call_id = use.call_id if own and use.call_id and use.call_id not in ids else f"{use.pk % 10**9:09}"
    ids.add(call_id)
    name = re.sub(r"[^A-Za-z0-9_-]", "_", use.name)[:64] or "unnamed"
    return ToolCall(call_id, name, use.arguments if isinstance(use.arguments, dict) else {})


def _outcome(use: ToolUse, sees_images: bool, brief: bool) -> Execution:
    outcome = Execution(
        status=use.status, result=use.result, error_code=use.error_code, error_message=use.error_message
    )
    if use.erased:
        outcome.result = ERASED
    elif not (media := media_of(outcome)):
        outcome.result = shorten(result_text(outcome), MAX_ABRIDGED_TEXT if brief else MAX_RESULT_TEXT)
    elif brief or not (sees_images and image_of(outcome)):
        outcome.result = (
            f"The tool returned a file of the type {media['content_type']}, which cannot be shown to you."
        )
    return outcome
