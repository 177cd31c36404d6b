"""Deciding on calls that wait for a person."""

from dataclasses import replace

from django.db.models import Q, QuerySet

from agents.access import access_now
from agents.models import Agent
from hive.common.errors import Conflict, Forbidden, NotFound
from hive.common.validation import check_fields, object_schema, text_schema
from hive.workspaces.changes import audit, require_role
from hive.workspaces.models import Membership, Role
from hive.workspaces.snapshots import current_snapshot
from tools.caller import Caller
from tools.errors import CallError
from tools.execution import admission, ending
from tools.execution.targets import Target, target_of
from tools.execution.vault import vault_of
from tools.models import Execution, Status, Tool
from tools.permissions import may_use, may_waive_approval, private_to

DECISION_SCHEMA = object_schema({"reason": text_schema(1000)})


def waiting_for(member: Membership) -> QuerySet[Execution]:
    """The member's inbox: for an admin everything, else calls of their own agents, tools and tests."""
    waiting = Execution.objects.visible_to(member).pending().filter(status=Status.AWAITING_APPROVAL)
    if member.is_admin:
        return waiting
    agents = Agent.objects.filter(workspace_id=member.workspace_id, owner_id=member.user_id).values("pk")
    tools = Tool.objects.filter(workspace_id=member.workspace_id, author_id=member.user_id).values("pk")
    return waiting.filter(Q(agent_id__in=agents) | Q(tool_id__in=tools) | Q(user_id=member.user_id))


def may_decide(member: Membership, execution: Execution) -> bool:
    if member.is_admin or not member.can_write:
        return member.is_admin
    target = _target(execution)
    if target.demanding:
        return may_waive_approval(member, target.demanding)
    return (
        target.tool.author_id == member.user_id
        or Agent.objects.filter(pk=execution.agent_id, owner_id=member.user_id).exists()
    )


def decide_approval(execution_id: str, *, approve: bool, reason: str = "", by: Membership) -> Execution:
    """What runs is the version and the arguments that were shown, once."""
    execution = Execution.objects.visible_to(by).filter(pk=execution_id).first()
    if execution is None:
        raise NotFound(f"There is no execution with the id {execution_id[:100]}.")
    require_role(by, Role.MEMBER, "decide on a call")
    check_fields({"reason": reason}, DECISION_SCHEMA)
    # An unknown tool has no version, and that of a draft is pruned some time after its test.
    if (execution.version or not execution.ended) and not may_decide(by, execution):
        raise Forbidden(
            f"You cannot decide on this call of {execution.tool_name}. An admin or the tool's author can."
        )
    if execution.status != Status.AWAITING_APPROVAL or ending.end_if_overdue(execution):
        raise Conflict("This call is not waiting for approval: it has been decided, or it has expired.")
    target = _target(execution)
    reason = vault_of(target.snapshot).redactor.text(reason.strip())
    decision = {"decided_by": by.user.email}
    if reason:
        execution.metadata = {"approval_reason": reason}
    try:
        if not approve:
            message = "A person denied this call. Do not repeat it."
            raise CallError("denied", f"{message} Their reason: {reason}" if reason else message)
        _check_access_again(execution, target)
    except CallError as error:
        decided = ending.end(execution, error, **decision)
    else:
        decided = ending.release(execution, target.version.timeout_seconds, **decision)
    if not decided:
        raise Conflict("Someone else has just decided on this call.")
    action, note = "call.approved" if approve else "call.denied", f"{execution.id} {reason}".strip()
    audit(by, action, execution.tool_name, note, private_to=private_to(target.tool))
    return Execution.objects.get(pk=execution_id)


def _target(execution: Execution) -> Target:
    return target_of(current_snapshot(execution.workspace_id), execution.version_id)


def _check_access_again(execution: Execution, target: Target) -> None:
    then = Caller(**execution.caller)
    if then.agent_id:
        access = access_now(then)
        offer = access.offers.get(target.tool.name) if access else None
        now = access.caller if access and offer and offer.tool == target.tool else None
    else:
        member = target.snapshot.member(then.user_id)
        now = Caller.testing(member) if member and may_use(member, target.tool) else None
    if now is None:
        raise CallError(
            "not_allowed",
            f"The caller lost access to {target.tool.name} while the call waited.",
            reason="access lost",
        )
    admission.check_tool(target.tool, now)
    admission.check_condition(target.tool, replace(now, context=then.context), execution.arguments)
