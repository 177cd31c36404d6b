"""A turn as it stands at this moment, for the page and the API."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue

from django.db.models import Prefetch, QuerySet

from agents.chat import live
from agents.models import Step, ToolUse, Turn
from hive.common.connections import release_connection
from hive.common.ids import digest
from hive.common.jsontext import JSONObject, dumps
from tools.execution import notices, waiting
from tools.execution.presenting import latest_progress
from tools.models import Execution, Status

PAUSE_SECONDS = 0.05  # Between looks, however fast the notices come.


@dataclass
class Card:
    use: ToolUse
    execution: Execution | None  # While the turn has not yet taken its outcome.
    progress: JSONObject | None = None

    @property
    def status(self) -> str:
        if self.execution is None:
            return self.use.status
        return Status.RUNNING.value if self.execution.ended else self.execution.status


class TurnState:
    def __init__(self, turn: Turn) -> None:
        self.turn, steps = turn, list(turn.steps.all())
        ids = [use.execution_id for step in steps for use in step.uses.all() if not use.ended]
        executions = Execution.objects.defer("result", "detail").in_bulk(ids)
        self.steps = [(step, [_card(use, executions) for use in step.uses.all()]) for step in steps]
        self.cards = [card for _, cards in self.steps for card in cards]
        self.pending = [card for card in self.cards if not card.use.ended]
        self.draft = live.draft(turn.pk, len(steps)) if turn.status == Status.RUNNING else ""

    @property
    def status(self) -> str:
        if self.turn.ended_at:
            return self.turn.status
        waits = any(card.status == Status.AWAITING_APPROVAL for card in self.pending)
        return (Status.AWAITING_APPROVAL if waits else Status.RUNNING).value

    @property
    def was_stopped(self) -> bool:
        return (self.turn.error or {}).get("code") == "cancelled"

    @property
    def fingerprint(self) -> str:
        cards = [(card.status, card.progress) for card in self.cards]
        return digest(dumps([self.status, len(self.steps), cards, self.draft]))[:16]

    @property
    def usage(self) -> JSONObject:
        usage = {}
        for name in ("input_tokens", "output_tokens"):
            counts = [count for step, _ in self.steps if (count := getattr(step, name)) is not None]
            usage[name] = sum(counts) if counts else None
        return usage


def _card(use: ToolUse, executions: dict[str, Execution]) -> Card:
    execution = executions.get(use.execution_id)
    return Card(use, execution, latest_progress(execution) if execution else None)


def states_of(turns: QuerySet[Turn]) -> list[TurnState]:
    rows = turns.select_related("conversation").prefetch_related(
        Prefetch("steps", Step.objects.defer("reasoning")),
        Prefetch("steps__uses", ToolUse.objects.defer("result", "signature")),
    )
    return [TurnState(turn) for turn in rows]


def follow(turn: Turn, seconds: float) -> Iterator[TurnState]:
    """Yields it now, at each change, and every second or so, until it ends or the time is up."""
    until, woken, heard = time.monotonic() + seconds, SimpleQueue[JSONObject](), set()
    with ExitStack() as stack:

        def listen(subject: str) -> None:
            if subject not in heard:
                heard.add(subject)
                notices.listener().add(subject, woken.put)
                stack.callback(notices.listener().remove, subject, woken.put)

        listen(turn.pk)
        if waiting.places.take(party := (turn.conversation.agent_id,)):
            stack.callback(waiting.places.release, party)
        else:
            until = 0
        while states := states_of(Turn.objects.filter(pk=turn.pk)):
            release_connection()
            yield states[0]
            if states[0].turn.ended_at or (left := until - time.monotonic()) <= 0:
                return
            for card in states[0].pending:
                listen(card.use.execution_id)
            time.sleep(PAUSE_SECONDS)
            with suppress(Empty):
                woken.get(timeout=min(left, waiting.LOOK_SECONDS))
                while True:
                    woken.get_nowait()
