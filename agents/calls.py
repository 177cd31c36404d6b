"""An agent's call, the same from REST, MCP and the chat."""

import re
import time
from contextlib import ExitStack
from difflib import get_close_matches

from agents import tool_search
from agents.access import Access
from hive.common.errors import Invalid, NotFound
from hive.common.jsontext import JSON, JSONObject
from hive.common.validation import check_size, storable
from tools.caller import Caller
from tools.errors import CallError
from tools.execution import store
from tools.execution.admission import new_execution, record_ended, refuse_unknown
from tools.execution.submission import submit
from tools.execution.targets import Target
from tools.execution.vault import vault_of
from tools.execution.waiting import Watch
from tools.limits import MAX_STATE_BYTES
from tools.models import Execution, Status, Tool, Visibility

MAX_ID_LENGTH = 200
TRACEPARENT = re.compile(r"[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}")


def caller_of(
    access: Access,
    source: str,
    *,
    conversation_id: JSON = None,
    message_id: JSON = None,
    context: JSON = None,
    traceparent: str = "",
) -> Caller:
    """The caller of one request. Raises Invalid for ids or a context that cannot be used."""
    if context is not None:
        if not isinstance(context, dict):
            raise Invalid.field("context", "must be a JSON object.")
        check_size(context, "context", MAX_STATE_BYTES)
    request: JSONObject = {
        "source": source,
        "conversation_id": _read_id(conversation_id, "conversation_id"),
        "message_id": _read_id(message_id, "message_id"),
        "context": (context or {}) | access.caller.context,
        "traceparent": traceparent if TRACEPARENT.fullmatch(traceparent) else "",
    }
    return Caller(**vars(access.caller) | request)


def _read_id(value: JSON, name: str) -> str:
    if value is None:
        return ""
    if type(value) not in (str, int) or len(str(value)) > MAX_ID_LENGTH or storable(str(value)) != str(value):
        raise Invalid.field(name, f"must be text of at most {MAX_ID_LENGTH} characters.")
    return str(value)


def start_call(
    access: Access,
    caller: Caller,
    name: str,
    arguments: JSON,
    *,
    waits: bool = True,
    idempotency_key: str = "",
    joins_approval: bool = False,
) -> Watch:
    """Use the Watch in a `with` block, and pass its execution to `mark_delivered` once the caller has it."""
    if access.stands_in(name):
        try:
            if name == tool_search.SEARCH_TOOLS.name:
                return Watch(_search(access, caller, arguments))
            name, arguments = tool_search.unwrap(arguments)
        except CallError as refusal:
            return Watch(refuse_unknown(access.snapshot, caller, name, arguments, refusal))
    if target := access.target(name):
        return submit(
            target,
            caller,
            arguments,
            waits=waits,
            idempotency_key=idempotency_key,
            joins_approval=joins_approval,
        )
    # The message is logged, where everyone in the workspace can read it.
    public = [known for known, offer in access.offers.items() if _may_be_named(offer.tool)]
    advice = "".join(
        f" Did you mean {match}?" for match in get_close_matches(name[:64], public, n=1, cutoff=0.8)
    )
    advice = (
        advice
        or f" {'Use search_tools' if access.agent.tool_search else 'List the tools'} to see what it has."
    )
    error = CallError("unknown_tool", f"This agent has no tool named {name[:100]!r}.{advice}")
    return Watch(refuse_unknown(access.snapshot, caller, name, arguments, error))


def run_calls(
    access: Access,
    caller: Caller,
    calls: list[tuple[str, JSON]],
    *,
    approval_seconds: float = 0,
    idempotency_key: str = "",
) -> list[Execution]:
    """Runs the (name, arguments) of one turn at once. A call that awaits approval is joined by its repeat."""
    with ExitStack() as stack:
        watches = []
        for at, (name, arguments) in enumerate(calls):
            key = idempotency_key and f"{idempotency_key}:{at}"
            watch = start_call(access, caller, name, arguments, idempotency_key=key, joins_approval=True)
            watches.append(stack.enter_context(watch))
        until = time.monotonic() + approval_seconds
        for watch in watches:
            watch.wait(approval_seconds=until - time.monotonic())
        return [watch.execution for watch in watches]


def target_called(access: Access, name: str, arguments: JSON) -> Target | None:
    """The tool that `start_call` would run."""
    if not access.stands_in(name):
        return access.target(name)
    inner = arguments.get("name") if isinstance(arguments, dict) else None
    return access.target(inner) if name == tool_search.CALL_TOOL.name and isinstance(inner, str) else None


def _search(access: Access, caller: Caller, arguments: JSON) -> Execution:
    """A search runs no tool, so it needs no worker or approval, and counts towards no limit or figure."""
    started, redactor = time.perf_counter(), vault_of(access.snapshot).redactor
    execution = new_execution(caller, tool_search.SEARCH_TOOLS.name)
    arguments = tool_search.SEARCH_PARAMETERS.accept(arguments)
    index = access.remember("index", lambda: tool_search.Index(access.catalogue()))
    found = index.search(arguments["query"], int(arguments["limit"]))
    tools = [access.offers[item["name"]].tool for item in found["tools"]]
    # Filed under a private tool that it found, so that it is as private as the tool.
    execution.tool_id = next((tool.pk for tool in tools if tool.visibility == Visibility.PRIVATE), 0)
    execution.status, execution.counted = Status.SUCCESS, True
    execution.arguments = redactor.value(arguments)
    execution.result, text = redactor.encoded(found)
    execution.result_size = len(text.encode())
    execution.latency_ms = max(1, round((time.perf_counter() - started) * 1000))
    return record_ended(execution, redactor)


def _may_be_named(tool: Tool) -> bool:
    return tool.enabled and tool.visibility != Visibility.PRIVATE


def find_call(access: Access, execution_id: str) -> Execution:
    """A key reads the calls of its agent that were made with the same fixed context."""
    execution = store.load(execution_id)
    if execution is None or execution.agent_id != access.agent.id or not _is_within_reach(access, execution):
        raise NotFound(f"This agent has no call with the id {execution_id[:100]}.")
    return execution


def _is_within_reach(access: Access, execution: Execution) -> bool:
    if execution.parent_id:  # A chain shows its caller only what it chooses to return.
        return False
    erased = not execution.logged and execution.delivered
    same_context = erased or all(
        (execution.context or {}).get(key) == value for key, value in access.caller.context.items()
    )
    return same_context and (
        execution.user_id == access.caller.user_id or execution.tool_name in access.offers
    )
