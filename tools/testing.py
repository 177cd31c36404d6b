"""Run Test: the production path, with a member as the caller."""

from hive.common.jsontext import JSON, JSONObject
from hive.common.validation import check_size
from hive.workspaces.batches import Batch
from hive.workspaces.changes import require_role
from hive.workspaces.models import Membership, Role
from hive.workspaces.snapshots import current_snapshot
from tools.caller import Caller
from tools.chains import pin_callees
from tools.execution.submission import submit
from tools.execution.targets import target_of
from tools.limits import MAX_STATE_BYTES
from tools.models import Execution, Tool, ToolVersion
from tools.permissions import require_edit, require_use
from tools.staging import Stage
from tools.versions import draft_version


def make_draft(
    given: JSONObject, *, by: Membership, tool: Tool | None = None, based_on: ToolVersion | None = None
) -> ToolVersion:
    """A whole definition that is not saved, as a version to test. `tool` is the one being edited."""
    require_role(by, Role.MEMBER, "test a tool")
    if tool:
        require_edit(by, tool)
    stage = Stage(Batch(by))
    definition, _ = stage.read(given)
    base = based_on or (tool.latest if tool else None)
    return draft_version(definition, tool, base, pin_callees(definition, tool, stage), stage)


def run_test(
    version: ToolVersion,
    arguments: JSON,
    *,
    by: Membership,
    context: JSONObject | None = None,
    wait: bool = True,
) -> Execution:
    """Returns the stored execution. Never call it inside a transaction: the worker could not see it."""
    require_role(by, Role.MEMBER, "test a tool")
    if version.tool:
        (require_use if version.number else require_edit)(by, version.tool)
    check_size(context, "context", MAX_STATE_BYTES)
    target = target_of(current_snapshot(by.workspace_id), version.pk)
    with submit(target, Caller.testing(by, context), arguments, waits=wait) as watch:
        execution = watch.wait() if wait else watch.execution
    return Execution.objects.get(pk=execution.pk)
