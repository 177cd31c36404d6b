"""The running server's own sweep finds each of these rows."""

from datetime import timedelta

import pytest
from django.utils import timezone

from hive.common.ids import first_id_at
from hive.workspaces.snapshots import current_snapshot
from tests.support import eventually
from tests.support.calls import hook
from tools.caller import Caller
from tools.execution import queue, sweep
from tools.execution.admission import new_execution
from tools.execution.targets import target_of
from tools.models import Execution, Status, Tool


@pytest.fixture
def left_behind(team, upstream):
    team.add_tool(**hook(upstream))
    version_id = Tool.objects.get(workspace=team.workspace, name="echo").current_id
    caller = Caller.testing(team.owner.membership)

    def insert(**fields):
        execution = new_execution(caller, "echo", target_of(current_snapshot(team.workspace.pk), version_id))
        vars(execution).update({"arguments": {"n": 1}, "caller": caller.frozen()} | fields)
        execution.save()
        return execution.pk

    return insert


def ago(**span):
    return timezone.now() - timedelta(**span)


def ended(execution_id):
    return eventually(lambda: Execution.objects.filter(pk=execution_id).exclude(finished_at=None).first())


def test_what_was_left_behind_is_run_or_ended_with_the_cause(left_behind, upstream):
    lost = left_behind(created_at=ago(seconds=5))
    late = left_behind(deadline=ago(seconds=1))
    orphan = left_behind(status=Status.RUNNING, worker="gone", started_at=ago(seconds=1))
    undecided = left_behind(status=Status.AWAITING_APPROVAL, deadline=ago(seconds=1))
    assert ended(lost).status == "success"
    assert ended(late).error_code == "timeout" and "never started" in ended(late).error_message
    assert ended(orphan).error_code == "interrupted" and "unknown" in ended(orphan).error_message
    assert ended(undecided).error_code == "approval_expired"
    assert len(upstream.requests) == 1


def test_message_that_is_delivered_again_runs_nothing(left_behind, upstream, team):
    execution_id = left_behind()
    for _ in range(5):
        queue.enqueue([execution_id])
    first = ended(execution_id)
    queue.enqueue([execution_id])
    team.run("calculator", {"expression": "1"})  # It follows that message through the queue.
    assert (len(upstream.requests), ended(execution_id).finished_at) == (1, first.finished_at)


def test_prune_removes_old_history_and_erases_what_was_never_fetched(left_behind):
    done = {"status": Status.SUCCESS, "counted": True, "result": "private"}
    old = left_behind(id=first_id_at("exec", ago(days=31)), finished_at=ago(days=31), **done)
    recent = left_behind(id=first_id_at("exec", ago(days=30)), finished_at=ago(days=30), **done)
    unlogged = left_behind(logged=False, finished_at=ago(hours=25), **done)
    sweep.prune()
    kept = dict(Execution.objects.filter(pk__in=[old, recent, unlogged]).values_list("pk", "result"))
    assert kept == {recent: "private", unlogged: None}
