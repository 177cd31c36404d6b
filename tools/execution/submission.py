"""The door that every call comes through, from Run Test, REST, MCP and chat."""

import json

from django.db import IntegrityError

from hive.common.errors import Conflict
from hive.common.ids import digest
from hive.common.jsontext import JSON, deeper_than
from tools.caller import Caller
from tools.errors import CallError
from tools.execution import admission, quotas, store
from tools.execution.targets import Target
from tools.execution.vault import vault_of
from tools.execution.waiting import Watch
from tools.limits import MAX_NESTING
from tools.models import Execution, Status


def submit(
    target: Target,
    caller: Caller,
    arguments: JSON,
    *,
    waits: bool = True,
    idempotency_key: str = "",
    joins_approval: bool = False,
) -> Watch:
    """Admit, record and queue a call. A refusal is an execution that has already ended.

    With `joins_approval`, repeating a call that needs approval joins the first one, until its
    outcome has been delivered. Use the Watch in a `with` block.
    """
    execution = admission.new_execution(caller, target.tool.name, target)
    watch = Watch(execution)  # Before the row exists, so that no wake-up can be missed.
    try:
        if idempotency_key and not deeper_than(arguments, MAX_NESTING):
            execution.repeat_key = _digest(caller.agent_id, caller.user_id, caller.tenant, idempotency_key)
            execution.request_digest = _digest(target.tool.pk, arguments or {}, caller.context)
            # Before any check: a refusal would tell the caller that a call which did run had not.
            if first := _first_of_repeats(execution):
                watch.close()
                return Watch.of(first)
        execution.arguments = admission.check_call(target, caller, arguments)
        execution.caller = caller.frozen()
        if admission.needs_approval(target, caller):
            admission.await_approval(execution)
        if joins_approval and execution.status == Status.AWAITING_APPROVAL:
            same_call = (
                caller.key_id,
                target.version.pk,
                caller.conversation_id,
                caller.context,
                execution.arguments,
            )
            execution.repeat_key = execution.request_digest = _digest(*same_call)
            if first := _first_of_repeats(execution):
                watch.close()
                return Watch.of(first)
        if waits and not watch.take_place():
            raise quotas.overloaded()
        admission.record_admitted(execution, target.tool, caller)
    except CallError as refusal:
        watch.close()
        admission.record_refusal(execution, arguments, refusal, vault_of(target.snapshot).redactor)
    except IntegrityError:
        watch.close()
        if not (first := _first_of_repeats(execution)):
            raise
        return Watch.of(first)
    except BaseException:
        watch.close()
        raise
    return watch


def _first_of_repeats(execution: Execution) -> Execution | None:
    first = store.load_repeated(execution.repeat_key) if execution.repeat_key else None
    if first and first.request_digest != execution.request_digest:
        raise Conflict(
            f"This Idempotency-Key was already used for a different call, {first.id}. Use a new key."
        )
    return first


def _digest(*parts: JSON) -> str:
    return digest(json.dumps(parts, sort_keys=True))
