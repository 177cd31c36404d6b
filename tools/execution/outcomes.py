"""How a call ended, redacted and within its limits: the only form in which that is stored or sent."""

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from hive.common.validation import storable
from tools.errors import CallError
from tools.execution.redaction import Redactor
from tools.limits import MAX_NESTING, MAX_STATE_BYTES
from tools.models import Execution, Status

MAX_MESSAGE = 2000
MAX_DETAIL_TEXT = 16_000
MAX_REFUSED_TEXT = 500
MAX_REFUSED_ARGUMENTS = 4000
NOT_LOGGED = "The details were erased, because this agent's log is off."


def set_error(execution: Execution, error: CallError, redactor: Redactor) -> None:
    execution.status = Status.ERROR
    execution.error_code = error.code
    execution.error_message = storable(shorten(redactor.text(error.message), MAX_MESSAGE))
    execution.error_reason = storable(redactor.text(error.reason)[:80])
    execution.error_fields = redactor.value(error.fields)
    execution.result, execution.result_size = None, 0
    set_metadata(execution, (execution.metadata or {}) | error.metadata, redactor)


def set_metadata(execution: Execution, metadata: JSONObject, redactor: Redactor) -> None:
    execution.metadata, text = redactor.encoded(metadata)
    if len(text) > MAX_STATE_BYTES:
        execution.metadata = {"metadata_dropped": f"It was larger than {MAX_STATE_BYTES // 1024} KB."}


def set_detail(execution: Execution, detail: JSONObject, redactor: Redactor) -> None:
    # Redacted first: a cut could leave half a secret that no longer matches.
    redacted, text = redactor.encoded(detail)
    execution.detail = (
        redacted if len(text) <= MAX_DETAIL_TEXT else _shorten_all(redacted, MAX_DETAIL_TEXT)
    ) or None


def refused_arguments(arguments: JSON, redactor: Redactor) -> JSON:
    """Enough of them to see what went wrong."""
    if jsontext.deeper_than(arguments, MAX_NESTING):
        return {"…": "nested too deeply to keep"}
    arguments, text = redactor.encoded({} if arguments is None else arguments)
    if len(text) <= MAX_REFUSED_ARGUMENTS:
        return arguments
    shortened = _shorten_all(arguments, MAX_REFUSED_TEXT)
    if len(jsontext.dumps(shortened)) <= MAX_REFUSED_ARGUMENTS:
        return shortened
    return {"…": shorten(text, MAX_REFUSED_ARGUMENTS)}


def erased_fields(execution: Execution) -> JSONObject:
    """What replaces the payloads of a call whose agent keeps no log."""
    return {
        **dict.fromkeys(("arguments", "result", "detail", "context", "caller")),
        "metadata": {"erased": True},
        "error_message": NOT_LOGGED if execution.error_code else "",
        "error_fields": execution.error_fields and dict.fromkeys(execution.error_fields, ""),
        "delivered": True,
    }


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}… ({len(text) - limit:,} more characters)"


def _shorten_all(value: JSON, limit: int) -> JSON:
    if isinstance(value, str):
        return shorten(value, limit)
    if isinstance(value, dict):
        return {key: _shorten_all(item, limit) for key, item in value.items()}
    return [_shorten_all(item, limit) for item in value] if isinstance(value, list) else value
