"""An execution as the API shows it."""

from copy import copy

from django.http import HttpResponse

from hive.common.api import json_response
from hive.common.jsontext import JSONObject, timestamp
from hive.workspaces.snapshots import current_snapshot
from tools.errors import REFUSAL_STATUS
from tools.execution.notices import progress_so_far
from tools.execution.vault import vault_of
from tools.models import Execution, Source, Status

_TEXT_OR_NULL = {"type": ["string", "null"]}
EXECUTION_SCHEMA = {
    "type": "object",
    "properties": {
        "id": {"type": "string"},
        "tool": {"type": "string"},
        "version": {"type": ["integer", "null"]},
        "agent_id": _TEXT_OR_NULL,
        "source": {"enum": Source.values},
        "status": {"enum": Status.values},
        "arguments": {},
        "result": {},
        "error": {
            "type": ["object", "null"],
            "properties": {"code": {"type": "string"}, "message": {"type": "string"}},
        },
        "metadata": {"type": "object"},
        "progress": {"type": ["object", "null"]},
        "latency_ms": {"type": ["integer", "null"], "description": "The run alone, without waiting."},
        "parent_id": _TEXT_OR_NULL,
        "conversation_id": _TEXT_OR_NULL,
        "message_id": _TEXT_OR_NULL,
        "created_at": {"type": "string", "format": "date-time"},
    },
}


def present_execution(execution: Execution) -> JSONObject:
    """What an agent may see."""
    error = None
    if execution.error_code:
        error = {"code": execution.error_code, "message": execution.error_message}
        if execution.error_fields:
            error["fields"] = execution.error_fields
    return {
        "id": execution.id,
        "tool": execution.tool_name,
        "version": execution.version or None,
        "agent_id": execution.agent_id or None,
        "source": execution.source,
        "status": execution.status,
        "arguments": execution.arguments,
        "result": execution.stored_result or execution.result,
        "error": error,
        "metadata": execution.metadata or {},
        "progress": latest_progress(execution),
        "latency_ms": execution.latency_ms,
        "parent_id": execution.parent_id or None,
        "conversation_id": execution.conversation_id or None,
        "message_id": execution.message_id or None,
        "created_at": timestamp(execution.created_at),
    }


def redact_pending(execution: Execution) -> Execution:
    """For showing to members. Until a call ends, its row holds what the caller sent, which may include a secret."""
    if execution.ended:
        return execution
    shown, redactor = copy(execution), vault_of(current_snapshot(execution.workspace_id)).redactor
    shown.arguments, shown.context = redactor.value([execution.arguments, execution.context])
    return shown


def present_to_operator(execution: Execution) -> JSONObject:
    execution = redact_pending(execution)
    return present_execution(execution) | {
        "detail": execution.detail,
        "context": execution.context or {},
        "agent_name": execution.agent_name or None,
        "wait_ms": execution.wait_ms,
        "decided_by": execution.decided_by or None,
    }


def latest_progress(execution: Execution) -> JSONObject | None:
    reports = progress_so_far(execution.id, last=1) if execution.status == Status.RUNNING else []
    return present_progress(reports[0]) if reports else None


def present_progress(report: JSONObject) -> JSONObject:
    return {"progress": report["progress"], "status": report["status"]}


def execution_response(execution: Execution, body: JSONObject) -> HttpResponse:
    """The answer to a request that made the call. One that ran has ended with 200, whatever its children met."""
    # Only its kind can tell that a value cannot stand where it goes, and it does so before it sends anything.
    never_ran = execution.latency_ms is None or execution.error_code == "invalid_arguments"
    refused = never_ran and execution.error_code in REFUSAL_STATUS
    response = json_response(
        body, REFUSAL_STATUS[execution.error_code] if refused else 200 if execution.ended else 202
    )
    if refused and (seconds := (execution.metadata or {}).get("retry_after")):
        response["Retry-After"] = str(seconds)
    return response
