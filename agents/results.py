"""An execution as a model reads it."""

from hive.common import jsontext
from hive.common.jsontext import JSONObject
from tools.models import Execution, Status


def media_of(execution: Execution) -> JSONObject | None:
    """The result, if it is a file that a model may be able to see or hear: `content_type` and `base64`."""
    value = execution.result
    if not isinstance(value, dict) or value.keys() - {"size"} != {"content_type", "base64"}:
        return None
    return value if isinstance(value["base64"], str) and isinstance(value["content_type"], str) else None


def result_text(execution: Execution) -> str:
    if execution.status == Status.SUCCESS:
        return execution.result if isinstance(execution.result, str) else jsontext.dumps(execution.result)
    if execution.error_code:
        return f"{execution.error_code}: {execution.error_message}"
    if execution.status == Status.AWAITING_APPROVAL:
        return (
            f"This call ({execution.id}) awaits approval by a person, and has not run. "
            "Repeat the same call, with the same arguments, to get its outcome: it will run only once."
        )
    return f"This call ({execution.id}) is still in progress."
