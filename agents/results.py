"""An execution as a model reads it."""

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from tools.execution.outcomes import NOT_LOGGED
from tools.models import Execution, Status


def media_of(execution: Execution) -> JSONObject | None:
    """The result, if it is a file that a model may be able to see or hear: `content_type` and `base64`."""
    value = execution.result
    if not isinstance(value, dict) or value.keys() - {"size"} != {"content_type", "base64"}:
        return None
    return value if isinstance(value["base64"], str) and isinstance(value["content_type"], str) else None


def result_value(execution: Execution) -> JSON:
    """What a success gave. A repeat may come after that was erased, and must not read as a result of null."""
    erased = (execution.metadata or {}).get("erased") and not execution.logged
    return f"The call succeeded. {NOT_LOGGED}" if erased else execution.result


def result_text(execution: Execution) -> str:
    if execution.status == Status.SUCCESS:
        value = result_value(execution)
        return value if isinstance(value, str) else jsontext.dumps(execution.stored_result or value)
    if execution.error_code:
        return f"{execution.error_code}: {execution.error_message}"
    if execution.status == Status.AWAITING_APPROVAL:
        return (
            f"This call ({execution.id}) awaits approval by a person, and has not run. "
            "Repeat the same call, with the same arguments, to get its outcome: it will run only once."
        )
    return f"This call ({execution.id}) is still in progress."
