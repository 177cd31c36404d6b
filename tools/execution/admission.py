"""Whether a call may run, and the row that records the answer."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from hive.common.batching import Batcher
from hive.common.ids import new_id
from hive.common.jsontext import JSON, JSONObject
from hive.common.lanes import writer
from hive.common.validation import storable
from hive.workspaces.snapshots import Snapshot
from tools.caller import Caller
from tools.conditions import condition_holds, role_allows
from tools.errors import CallError
from tools.execution import outcomes, queue, quotas, store
from tools.execution.redaction import Redactor
from tools.execution.targets import Target
from tools.execution.vault import vault_of
from tools.limits import APPROVAL_HOURS
from tools.models import Execution, Status, Tool, Visibility
from tools.permissions import may_waive_approval


def new_execution(caller: Caller, name: str, target: Target | None = None) -> Execution:
    now = timezone.now()
    return store.build(
        id=new_id("exec"),
        workspace_id=caller.workspace_id,
        tool_id=target.tool.pk if target else 0,
        tool_name=name,
        version_id=target.version.pk if target else 0,
        version=target.version.number if target else 0,
        agent_id=caller.agent_id,
        agent_name=caller.agent_name,
        user_id=caller.user_id,
        source=caller.source,
        status=Status.QUEUED,
        conversation_id=caller.conversation_id,
        message_id=caller.message_id,
        context=caller.context or None,
        logged=caller.log_executions,
        created_at=now,
        deadline=now + timedelta(seconds=target.version.timeout_seconds if target else 0),
    )


def check_call(target: Target, caller: Caller, arguments: JSON) -> JSONObject:
    """The arguments that the tool will receive, or the refusal."""
    check_tool(target.tool, caller)
    arguments = target.compiled.parameters.accept(arguments)
    check_condition(target.tool, caller, arguments)
    return arguments


def check_tool(tool: Tool, caller: Caller) -> None:
    if tool.deleted_at:
        raise CallError("unknown_tool", f"{tool.name} has been deleted.")
    if not tool.enabled:
        raise CallError(
            "not_allowed", f"{tool.name} has been switched off. Do not try it again.", reason="disabled"
        )
    if not role_allows(tool.access, caller.role):
        raise CallError(
            "not_allowed", f"The role {caller.role} may not call {tool.name}.", reason="role not allowed"
        )


def check_condition(tool: Tool, caller: Caller, arguments: JSONObject) -> None:
    if (
        tool.access
        and tool.access.get("condition")
        and not condition_holds(tool.access["condition"], caller, arguments)
    ):
        message = f"This call does not meet the access condition of {tool.name}."
        raise CallError("not_allowed", message, reason="condition not met")


def needs_approval(target: Target, caller: Caller) -> bool:
    if caller.agent_id:
        return caller.require_approval or bool(target.demanding)
    return bool(target.demanding) and not may_waive_approval(
        target.snapshot.member(caller.user_id), target.demanding
    )


def await_approval(execution: Execution) -> None:
    execution.status = Status.AWAITING_APPROVAL
    execution.deadline = execution.created_at + timedelta(hours=APPROVAL_HOURS)


def record_admitted(execution: Execution, tool: Tool, caller: Caller) -> None:
    """Count the call against its limits and store it, all or nothing."""
    caps = quotas.caps_for(tool, caller)
    if not caps and not execution.repeat_key:
        if tool.rate_limit:
            quotas.count_against_rate(tool, caller)
        _record((execution, store.row_of(execution)))
        return
    with writer.transaction():
        # First, so that a repeat that lost the race fails here and counts against nothing.
        store.insert([store.row_of(execution)])
        for cap in caps:
            quotas.count_against(cap, caller)
        if tool.rate_limit:
            quotas.count_against_rate(tool, caller)
    if execution.status == Status.QUEUED:
        queue.enqueue([execution.id])


def record_refusal(execution: Execution, arguments: JSON, error: CallError, redactor: Redactor) -> Execution:
    """Refusals are what people debug, so they are in the log too."""
    outcomes.set_error(execution, error, redactor)
    execution.arguments = outcomes.refused_arguments(arguments, redactor)
    return record_ended(execution, redactor)


def record_ended(execution: Execution, redactor: Redactor) -> Execution:
    """Store a call that was answered without a worker."""
    execution.context = redactor.value(execution.context)
    execution.finished_at = timezone.now()
    execution.caller = execution.started_at = None
    execution.repeat_key = execution.request_digest = ""  # The same request may be tried again.
    stored = execution
    if not execution.logged:
        stored = store.build(
            **{name: getattr(execution, name) for name in store.ALL} | outcomes.erased_fields(execution)
        )
        execution.delivered = True
    _record((stored, store.row_of(stored)))
    return execution


def refuse_unknown(
    snapshot: Snapshot, caller: Caller, name: str, arguments: JSON, error: CallError
) -> Execution:
    redactor = vault_of(snapshot).redactor
    execution = new_execution(caller, storable(redactor.text(name))[:64])
    private = Tool.objects.filter(workspace_id=snapshot.workspace_id, visibility=Visibility.PRIVATE).order_by(
        "pk"
    )
    # Filed under a private tool of that name, so that it is as private as the tool.
    execution.tool_id = snapshot.get("private tools", lambda: dict(private.values_list("name", "pk"))).get(
        name, 0
    )
    return record_refusal(execution, arguments, error, redactor)


def _insert_and_queue(batch: list[tuple[Execution, list[Any]]]) -> None:
    store.insert([row for _, row in batch])
    if queued := [execution.id for execution, _ in batch if execution.status == Status.QUEUED]:
        queue.enqueue(queued)


_record: Batcher[tuple[Execution, list[Any]], None] = Batcher(_insert_and_queue)
