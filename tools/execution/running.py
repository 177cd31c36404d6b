"""One call on a worker, from its claim to its stored outcome."""

import logging
import time
import traceback
from collections.abc import Callable, Mapping
from itertools import count

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from hive.common.validation import join_problems, size_in_words
from hive.workspaces.snapshots import current_snapshot
from tools.caller import Caller
from tools.deadlines import Deadline
from tools.errors import CallError
from tools.execution import admission, ending, notices, outcomes, runtime_params
from tools.execution.finishing import finish
from tools.execution.redaction import Redactor
from tools.execution.targets import Target, target_of
from tools.execution.vault import vault_of
from tools.kinds.base import SecretUse
from tools.limits import MAX_CHILD_CALLS, MAX_NESTING, MAX_RESULT_BYTES
from tools.models import Execution, Status
from tools.permissions import may_use, may_waive_approval
from tools.schemas.validators import problems_with

logger = logging.getLogger("hive.calls")
PROGRESS_INTERVAL = 0.05  # Once a tool has reported more than is kept, reports are thinned to this.


class Run:
    """The `Call` that a kind is given."""

    def __init__(
        self, execution: Execution, target: Target, caller: Caller, parent: "Run | None" = None
    ) -> None:
        assert execution.started_at
        self._execution, self._target = execution, target
        self._vault = vault_of(target.snapshot)
        self._root: Run | None = (parent._root or parent) if parent else None
        # A chain shares one redactor, since a secret can travel down in an argument.
        self._redactor: Redactor = parent._redactor if parent else Redactor(within=self._vault.redactor)
        self._children: count[int] = parent._children if parent else count(1)
        self._steps, self._reported_at = count(1), 0.0
        timeout = target.version.timeout_seconds
        waited = max(0.0, timeout - (execution.deadline - execution.started_at).total_seconds())
        execution.wait_ms = round(waited * 1000)

        self.id = execution.id
        self.arguments: JSONObject = execution.arguments
        self.caller = caller
        self.deadline: Deadline = Deadline(timeout, within=parent.deadline if parent else None, spent=waited)
        self.network = self._vault.network
        self.variables: Mapping[str, str] = self._vault.variables
        self.depth: int = parent.depth + 1 if parent else 0
        self.metadata: JSONObject = dict(execution.metadata or {})
        self.detail: JSONObject = {}

    def complete(self) -> Execution:
        execution, redactor = self._execution, self._redactor
        cancellations = notices.listener(notices.CANCELLATIONS)
        cancellations.add(self.id, self._cancel)
        started, error, result_text = time.perf_counter(), None, None
        try:
            admission.check_tool(self._target.tool, self.caller)  # It may have been switched off since.
            result_text = self._set_result(self._target.compiled.runner(self))
        except CallError as failure:
            error = failure
        except Exception:
            logger.error(
                "A call failed inside Hive: %s",
                redactor.text(traceback.format_exc()),
                extra={"execution": self.id},
            )
            message = f"Hive itself failed while it ran the call. {ending.OUTCOME_UNKNOWN}"
            error = CallError("tool_error", message, reason="internal error")
        finally:
            cancellations.remove(self.id, self._cancel)
        execution.latency_ms = max(1, round((time.perf_counter() - started) * 1000))
        outcomes.set_metadata(execution, self.metadata, redactor)
        outcomes.set_detail(execution, self.detail, redactor)
        if error:
            outcomes.set_error(execution, error, redactor)
        finish(execution, redactor, result_text)
        return execution

    def _cancel(self, _: JSONObject) -> None:
        self.deadline.cancel()

    def _set_result(self, result: JSON) -> str:
        """Returns it as JSON."""
        if jsontext.deeper_than(result, MAX_NESTING):
            raise CallError(
                "too_large", f"The tool ran, but its result is nested more than {MAX_NESTING} deep."
            )
        redacted, text = self._redactor.encoded(result)
        size = len(text.encode())
        if size > MAX_RESULT_BYTES:
            raise CallError(
                "too_large",
                f"The tool ran, but its result of {size_in_words(size)} is over the limit of "
                f"{size_in_words(MAX_RESULT_BYTES)}. Ask for less, or narrow the tool's result.",
                reason="result too large",
            )
        output = self._target.compiled.output
        if output and (problems := problems_with(redacted, output)):
            self.detail["rejected_result"] = text
            message = f"The action did run, but its result does not match the output schema. {join_problems(problems)}"
            raise CallError("invalid_output", message)
        self._execution.status = Status.SUCCESS
        self._execution.result, self._execution.result_size = redacted, size
        return text

    def secret(self, use: SecretUse, host: str | Callable[[str], str] = "") -> str:
        value = self._vault.reveal(use, host, self._target.givers.get(use, []))
        self._redactor.add(value)
        return value

    def conceal(self, value: str) -> None:
        self._redactor.add(value)

    def report_progress(self, progress: float, status: str = "") -> None:
        step, now = next(self._steps), time.monotonic()
        if step <= notices.KEPT_PROGRESS or now - self._reported_at >= PROGRESS_INTERVAL:
            self._reported_at = now
            report = {
                "step": step,
                "progress": max(0, min(100, progress)),
                "status": self._redactor.text(status)[:500],
            }
            notices.publish_progress(self.id, report)

    def runtime_params(self) -> JSONObject:
        return runtime_params.read(self._state_key())

    def update_runtime_params(self, change: Callable[[JSONObject], None]) -> JSONObject:
        return runtime_params.update(self._state_key(), self.caller.workspace_id, change, self._redactor)

    def _state_key(self) -> str:
        return runtime_params.conversation_key(self.caller, (self._root or self).id)

    def call_tool(self, name: str, arguments: JSON) -> JSON:
        self.deadline.check()
        if name not in self._target.children:
            message = (
                f"{name[:100]} is not among the tools that {self._target.tool.name} declares in `calls`."
            )
            raise CallError("unknown_tool", message)
        if next(self._children) > MAX_CHILD_CALLS:
            raise CallError(
                "call_limit",
                f"One call may make at most {MAX_CHILD_CALLS} child calls.",
                reason="too many child calls",
            )
        child = self._run_child(name, arguments)
        ending.mark_delivered(child)
        if child.error_code:
            raise CallError(
                child.error_code, child.error_message, reason=child.error_reason, metadata=child.metadata
            )
        return child.result

    def _run_child(self, name: str, arguments: JSON) -> Execution:
        """It skips the queue, so that a full pool cannot deadlock."""
        parent = target_of(current_snapshot(self.caller.workspace_id), self._target.version.pk)
        target = parent.children[name]
        execution = admission.new_execution(self.caller, name, target)
        execution.parent_id, execution.worker = self.id, self._execution.worker
        execution.status, execution.started_at = Status.RUNNING, execution.created_at
        try:
            self._check_right_to_call(parent, target)
            accepted = admission.check_call(target, self.caller, arguments)
            execution.arguments = self._redactor.value(accepted)
            admission.record_admitted(execution, target.tool, self.caller)
        except CallError as refusal:
            return admission.record_refusal(execution, arguments, refusal, self._redactor)
        child = Run(execution, target, self.caller, self)
        child.arguments = accepted
        return child.complete()

    def _check_right_to_call(self, parent: Target, child: Target) -> None:
        authors = [parent.snapshot.member(pk) for pk in (parent.version.author_id, parent.tool.author_id)]
        if not any(
            may_use(author, child.tool) and may_waive_approval(author, child.demanding) for author in authors
        ):
            message = f"The author of {parent.tool.name} may no longer call {child.tool.name}."
            raise CallError("not_allowed", message, reason="chain not allowed")
        approved = (self._root or self)._execution.decided_by
        if child.demanding and not approved and admission.needs_approval(child, self.caller):
            message = f"{child.tool.name} has begun to require approval. Call {parent.tool.name} again to ask for it."
            raise CallError("not_allowed", message, reason="not approved")
