"""The helpers themselves. These tests run them from this process."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from threading import Barrier, Thread

import pytest

from tests.support import ROOT, at_once, eventually
from tools.deadlines import Deadline
from tools.errors import CallError
from tools.sandbox.javascript import QuickJSHelper
from tools.sandbox.places import Claim, Places
from tools.sandbox.pool import Pool
from tools.sandbox.python import MontyHelper

linux = pytest.mark.skipif(sys.platform != "linux", reason="Reads /proc.")
helpers = pytest.mark.parametrize("start", [QuickJSHelper, MontyHelper])

SPINNING_WORKER = """
import django, sys
django.setup()
from tools.sandbox.javascript import QuickJSHelper
from tools.sandbox.python import MontyHelper
if sys.argv[1] == "python":
    with MontyHelper().session() as session:
        pid = session.worker_pid
        session.feed_run("print(); x = 0\\nwhile True: x += 1", print_callback=lambda *_: print(pid, flush=True))
else:
    helper = QuickJSHelper()
    job = {"mode": "script", "code": "console.log(); while (true);"}
    helper.converse(job, lambda *_: print(helper.pid, flush=True) or {})
"""


def running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def use(pool, workspace_id=1, meanwhile=lambda: None):
    with pool.lease(Claim(workspace_id, "tool", 0), Deadline(30)) as helper:
        meanwhile()
        helper.reusable = True
        return helper.pid


def fill(places, held, claim):
    """Takes places until one has to be waited for, and returns how many it got."""
    for taken in range(100):
        try:
            held.enter_context(places.take(claim, Deadline(0)))
        except CallError as error:
            assert "never started" in error.message
            return taken
    return None


def test_one_tool_takes_half_of_the_places_at_most():
    places = Places(size=8, reserve=1)
    with ExitStack() as held:
        assert [fill(places, held, Claim(1, tool, 0)) for tool in "abcde"] == [4, 2, 1, 1, 0]


def test_each_level_of_a_chain_finds_a_place_however_full_those_above_are():
    places = Places(size=4, reserve=1)
    with ExitStack() as held:
        for depth in range(6):
            assert sum(fill(places, held, Claim(1, tool, depth)) for tool in "abcd") >= 1


def test_a_waiting_call_gets_the_place_that_is_given_back():
    places, claim, entered = Places(size=1, reserve=0), Claim(1, "tool", 0), []

    def wait():
        with places.take(claim, Deadline(30)):
            entered.append(True)

    with places.take(claim, Deadline(30)):
        Thread(target=wait).start()
        eventually(lambda: places._waiting)
        assert not entered
    assert eventually(lambda: entered)


@linux
@helpers
def test_helpers_stay_warm_for_one_workspace_and_shrink_to_one(start):
    pool, together = Pool(start, idle_seconds=0.4), Barrier(3)
    first = use(pool)
    assert use(pool) == first != use(pool, workspace_id=2)

    pids = {first, *at_once(3, lambda _: use(pool, meanwhile=together.wait))}

    assert eventually(lambda: sum(map(running, pids)) == 1)


@linux
@helpers
def test_a_helper_that_died_while_idle_is_replaced(start):
    pool = Pool(start)
    os.kill(first := use(pool), signal.SIGKILL)
    eventually(lambda: not running(first))
    assert running(use(pool))


@linux
@helpers
def test_a_helper_has_none_of_hive_s_environment_or_files(start, tmp_path):
    with (tmp_path / "open.txt").open("w"):
        pid = use(pool := Pool(start))
        assert Path(f"/proc/{pid}/environ").read_bytes() == b""
        assert str(tmp_path / "open.txt") not in [
            os.readlink(link) for link in Path(f"/proc/{pid}/fd").iterdir()
        ]
    assert use(pool) == pid


@linux
@pytest.mark.parametrize("language", ["javascript", "python"])
def test_a_looping_helper_dies_with_a_killed_worker(language):
    command = [sys.executable, "-c", SPINNING_WORKER, language]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as worker:
        pid = int(worker.stdout.readline())
        assert running(pid)
        worker.kill()
    assert eventually(lambda: not running(pid))


def test_many_calls_wait_on_fetch_together_while_another_tool_runs(team, upstream, add_code):
    all_here = Barrier(41, timeout=60)
    upstream.handle(lambda _: {"place": all_here.wait()})
    waits = add_code("javascript", "async ({url}) => (await fetch(url)).ok", timeout=90)
    agent = team.add_agent([waits, other := add_code("javascript", "() => 1")])
    started = [agent.call(waits, {"url": upstream.url}, wait=False).json()["id"] for _ in range(40)]
    eventually(lambda: all_here.n_waiting == 40)

    assert agent.call(other).json()["result"] == 1

    all_here.wait()
    assert all(agent.outcome(each)["result"] for each in started)
