import signal
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import requests

from tests.support import eventually
from tests.support.postgres import Postgres
from tests.support.server import is_running


def test_killing_the_worker_interrupts_its_calls_and_repeats_none(rig):
    with rig.under_load():
        held = rig.held_order()
        rig.worker_process().kill()
    assert rig.check_promises()[held["id"]]["error"]["code"] == "interrupted"


def test_killing_the_web_server_loses_no_call(rig):
    with rig.under_load():
        held = rig.held_order()
        rig.web_process().kill()
    with rig.under_load():
        web = rig.web_process()
        web.parent().kill()
        eventually(lambda: not is_running(web))
    assert rig.check_promises()[held["id"]]["status"] == "success"


def test_losing_redis_interrupts_nothing_and_restores_nothing(rig):
    capped = rig.api.add_agent([{"tool_id": "place_order", "max_calls_per_conversation": 1}])
    revoked = rig.api.add_key(capped.id)
    assert rig.order(revoked, conversation_id="one").ok
    rig.api.ok("DELETE", f"/agents/{capped.id}/keys/{revoked.key_id}")
    with rig.under_load():
        rig.held_order()
        rig.redis_process().kill()
    assert rig.order(revoked).status_code == 401
    assert rig.order(capped, conversation_id="one").json()["error"]["code"] == "call_limit"
    errors = [execution["error"]["code"] for execution in rig.check_promises().values() if execution["error"]]
    assert errors == ["call_limit"]


def test_killing_everything_keeps_every_answered_call_and_pending_approval(rig):
    careful = rig.api.add_agent(["place_order"], require_approval=True)
    waiting = rig.order(careful).json()
    with rig.under_load():
        held = rig.held_order()
        rig.server.kill()
        rig.server.start()
    rig.api.ok("POST", f"/executions/{waiting['id']}/approve")
    log = rig.check_promises()
    assert (log[waiting["id"]]["status"], log[held["id"]]["error"]["code"]) == ("success", "interrupted")


def test_killing_the_supervisor_leaves_no_process_behind(rig):
    processes = rig.server.processes()
    rig.server.process.kill()
    eventually(lambda: not any(map(is_running, processes)))
    assert len(processes) > 5


def test_restarting_postgresql_loses_no_call(start_rig):
    with Postgres() as postgres:
        rig = start_rig(DATABASE_URL=postgres.new_database())
        with rig.under_load():
            held = rig.held_order()
            postgres.stop()
            assert requests.get(f"{rig.server.url}/healthz").json()["database"] != "ok"
            rig.release.set()
            postgres.start()
        assert rig.check_promises()[held["id"]]["status"] == "success"


def test_a_message_that_is_delivered_twice_runs_once(rig):
    worker, queue = rig.worker_process(), rig.redis()
    worker.suspend()
    ids = [rig.order(wait=False).json()["id"] for _ in range(10)]
    messages = queue.lrange("calls", 0, -1)
    queue.lpush("calls", *messages, *messages)
    worker.resume()
    eventually(lambda: queue.llen("calls") == 0)
    log = rig.check_promises()
    assert {log[execution_id]["status"] for execution_id in ids} == {"success"}


def test_holding_the_write_lock_gives_clear_refusals_and_interrupts_nothing(rig):
    with rig.under_load(), rig.database() as database:
        held = rig.held_order()
        database.execute("BEGIN IMMEDIATE")
        rig.release.set()
        refused = rig.order()
        database.execute("ROLLBACK")
    assert (refused.status_code, refused.json()["error"]["code"]) == (503, "overloaded")
    assert rig.check_promises()[held["id"]]["status"] == "success"


@pytest.mark.skipif(not psutil.LINUX, reason="It limits the file size of processes that are already running.")
def test_a_full_disk_starts_no_call_that_cannot_be_recorded(rig):
    def limit_files_to(size):
        for process in rig.server.processes():
            process.rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))

    with rig.under_load():
        held = rig.held_order()
        limit_files_to(0)
        rig.release.set()
        refused = rig.order()
        time.sleep(2)  # Long enough for heartbeats, sweeps and folds to fail too.
        limit_files_to(psutil.RLIM_INFINITY)
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
    assert rig.check_promises()[held["id"]]["status"] == "success"


@pytest.mark.parametrize("stop", ["SIGTERM", "Ctrl-C"])
def test_stopping_lets_running_calls_finish(rig, stop):
    with rig.under_load(), ThreadPoolExecutor() as threads:
        unwatched = rig.held_order()
        watched = threads.submit(rig.order, hold=True)
        eventually(lambda: sum(request.json["hold"] for request in list(rig.upstream.requests)) == 2)
        processes = rig.server.processes()
        for process in processes if stop == "Ctrl-C" else processes[:1]:
            process.send_signal(signal.SIGINT if stop == "Ctrl-C" else signal.SIGTERM)
        eventually(lambda: "Stopping" in rig.server.log)
        time.sleep(1)
        rig.release.set()
        assert watched.result().json()["status"] == "success"
        assert rig.server.process.wait(60) == 0
        assert not any(map(is_running, processes))
        assert "Traceback" not in rig.server.log
        rig.server.start()
    log = rig.check_promises()
    assert log[unwatched["id"]]["status"] == "success"
    assert not any(execution["error"] for execution in log.values())
