"""Stores outcomes, then wakes whoever waits for them."""

import logging
import time
from typing import Any

from django.db import DatabaseError, InterfaceError
from django.utils import timezone

from hive.common.batching import Batcher
from hive.common.jsontext import JSONObject
from hive.common.lanes import writer
from tools.execution import ending, notices, store
from tools.execution.redaction import Redactor
from tools.models import Execution, Status

logger = logging.getLogger("hive.calls")
# Every web process hears every notice, so larger results are read from the row.
MAX_RESULT_IN_NOTICE = 16_384
IN_NOTICE = [name for name in (*store.OUTCOME, "result") if name not in ("id", "finished_at", "detail")]


def finish(execution: Execution, redactor: Redactor, result_text: str | None = None) -> None:
    """`result_text` is the result as JSON, which a large one should be turned into only once."""
    execution.finished_at = now = timezone.now()
    sent = {"arguments": execution.arguments, "context": execution.context}
    redacted = redactor.value(sent)
    notice = notices.LOOK
    if redacted is sent and execution.result_size <= MAX_RESULT_IN_NOTICE and execution.logged:
        notice = {"outcome": {name: getattr(execution, name) for name in IN_NOTICE}, "at": now.isoformat()}
    entry = (execution.id, store.outcome_of(execution, result_text), notice)
    # The call has happened, so its outcome is worth holding on to while the database is away.
    while True:
        try:
            if redacted is not sent:
                with writer.transaction():
                    Execution.objects.filter(pk=execution.pk).update(**redacted)
            _finish(entry)
            break
        except (DatabaseError, InterfaceError) as error:
            if timezone.now() > execution.deadline + ending.OVERDUE:
                logger.error("Could not store an outcome: %s", error, extra={"execution": execution.id})
                return
            time.sleep(0.5)
    outcome = execution.error_code or Status.SUCCESS
    logger.info(
        "%s ended: %s in %s ms",
        execution.tool_name,
        outcome,
        execution.latency_ms,
        extra={"execution": execution.id},
    )


def _store_and_wake(batch: list[tuple[str, list[Any], JSONObject]]) -> None:
    all_stored = store.finish([row for _, row, _ in batch])
    notices.publish(
        [(execution_id, notice if all_stored else notices.LOOK) for execution_id, _, notice in batch]
    )


_finish: Batcher[tuple[str, list[Any], JSONObject], None] = Batcher(_store_and_wake)
