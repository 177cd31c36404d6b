"""Every way that a call changes status outside a worker. Each is one conditional update."""

from datetime import timedelta

from django.utils import timezone

from hive.common.lanes import writer
from hive.workspaces.snapshots import current_snapshot
from tools.errors import CallError
from tools.execution import notices, outcomes, queue, store
from tools.execution.vault import vault_of
from tools.limits import APPROVAL_HOURS
from tools.models import Execution, Status

OVERDUE = timedelta(seconds=30)  # Past its deadline by this much, a running call has been lost.
OUTCOME_UNKNOWN = "Its outcome is unknown: check whether it took effect before you try again."


def end(execution: Execution, error: CallError, **changes: object) -> bool:
    """End it with `error`, unless its status has moved on since it was read."""
    redactor = vault_of(current_snapshot(execution.workspace_id)).redactor
    ended = Execution(metadata=execution.metadata)
    outcomes.set_error(ended, error, redactor)
    changes |= {
        name: getattr(ended, name)
        for name in ("status", "error_code", "error_message", "error_reason", "metadata")
    }
    changes |= {name: redactor.value(getattr(execution, name)) for name in ("arguments", "context")}
    return _move(execution, finished_at=timezone.now(), caller=None, **changes)


def _move(execution: Execution, **changes: object) -> bool:
    with writer.transaction():
        moved = Execution.objects.filter(pk=execution.pk, status=execution.status).update(**changes)
    if moved:
        notices.publish([(execution.id, notices.LOOK)])
    return bool(moved)


def release(execution: Execution, timeout_seconds: float, decided_by: str) -> bool:
    """Queue an approved call. Its deadline starts now."""
    deadline = timezone.now() + timedelta(seconds=timeout_seconds)
    if released := _move(
        execution, status=Status.QUEUED, deadline=deadline, decided_by=decided_by, metadata=execution.metadata
    ):
        queue.enqueue([execution.id])
    return released


def cancel(execution_id: str) -> None:
    """Does nothing to a call that has ended."""
    while (execution := store.load(execution_id)) and not execution.ended:
        if execution.status != Status.RUNNING:
            end(execution, CallError("cancelled", "The call was cancelled before it started."))
        elif end(
            execution, CallError("cancelled", f"The call was cancelled while it ran. {OUTCOME_UNKNOWN}")
        ):
            notices.publish([(execution_id, notices.LOOK)], notices.CANCELLATIONS)


def interrupt(execution: Execution) -> bool:
    message = f"The worker stopped while the call ran. {OUTCOME_UNKNOWN}"
    return end(execution, CallError("interrupted", message, reason="worker stopped"))


def end_if_overdue(execution: Execution) -> bool:
    late = timezone.now() - execution.deadline
    if execution.ended or late < timedelta(0):
        return False
    if execution.status == Status.AWAITING_APPROVAL:
        message = f"Nobody decided within {APPROVAL_HOURS} hours, so the call did not run."
        return end(execution, CallError("approval_expired", message))
    if execution.status == Status.QUEUED:
        message = "The call never started, because no worker took it in time. It is safe to try again."
        return end(execution, CallError("timeout", message, reason="never started"))
    return late > OVERDUE and interrupt(execution)


def mark_delivered(execution: Execution) -> None:
    """The caller has the outcome: a repeat is a new call from now on, and an unlogged call is erased."""
    joinable = bool(execution.repeat_key) and execution.repeat_key == execution.request_digest
    if not execution.ended or execution.delivered or (execution.logged and not joinable):
        return
    changes = {"delivered": True} if execution.logged else outcomes.erased_fields(execution)
    with writer.transaction():
        Execution.objects.filter(pk=execution.pk).update(
            **changes, **({"repeat_key": ""} if joinable else {})
        )
