"""`agent.runtimeParams`: state that lasts for one conversation."""

from collections.abc import Callable

from hive.common import jsontext
from hive.common.ids import digest
from hive.common.jsontext import JSONObject
from hive.common.lanes import reader, writer
from hive.common.validation import size_in_words
from tools.caller import Caller
from tools.errors import CallError
from tools.execution.redaction import Redactor
from tools.limits import MAX_STATE_BYTES
from tools.models import RuntimeParams


def conversation_key(caller: Caller, root_execution_id: str) -> str:
    """Without a conversation, the state lasts for one call and its children."""
    owner = caller.agent_id or f"{caller.workspace_id}:{caller.user_id}"
    return digest(jsontext.dumps([owner, caller.tenant, caller.conversation_id or root_execution_id]))


def read(key: str) -> JSONObject:
    rows = reader.query(f'SELECT "values" FROM {RuntimeParams._meta.db_table} WHERE key = %s', [key])
    return jsontext.loads(rows[0][0]) if rows else {}


def update(
    key: str, workspace_id: int, change: Callable[[JSONObject], None], redactor: Redactor
) -> JSONObject:
    with writer.transaction():
        state, _ = RuntimeParams.objects.select_for_update().get_or_create(key=key, workspace_id=workspace_id)
        change(state.values)
        state.values, text = redactor.encoded(state.values)
        if len(text.encode()) > MAX_STATE_BYTES:
            raise CallError(
                "too_large",
                f"runtimeParams would be larger than the limit of {size_in_words(MAX_STATE_BYTES)}.",
            )
        state.save()
    return state.values
