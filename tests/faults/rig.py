"""A Hive under load, against a service that counts what it receives."""

import itertools
import sqlite3
import threading
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress

import psutil
import redis
import requests

from tests.support import eventually

ORDER = {"type": "object", "properties": {"number": {"type": "integer"}, "hold": {"type": "boolean"}}}
PENDING = ("queued", "running")


class Rig:
    def __init__(self, server, upstream):
        self.server, self.upstream = server, upstream
        self.api = server.create_user()
        self.add_tool("place_order")
        self.agent = self.api.add_agent(["place_order"])
        self.answers = []
        self.release = threading.Event()  # A call with `hold` lasts until this is set.
        self._numbers = itertools.count(1)
        upstream.handle(self._take_order)

    def add_tool(self, name, **fields):
        config = {"method": "POST", "url": f"{self.upstream.url}/orders"}
        self.api.add_tool(name=name, kind="http", input_schema=ORDER, config=config, **fields)

    def _take_order(self, request):
        self.release.wait(90) if request.json.get("hold") else time.sleep(0.02)
        return {"placed": request.json["number"]}

    def order(self, agent=None, tool="place_order", hold=False, **options):
        response = (agent or self.agent).call(tool, {"number": next(self._numbers), "hold": hold}, **options)
        if "id" in (execution := response.json()):
            self.answers.append(execution)
        return response

    def held_order(self, **options):
        """A call that has reached the service and is still running."""
        execution = self.order(hold=True, wait=False, **options).json()
        eventually(lambda: self.received()[execution["arguments"]["number"]])
        return execution

    def received(self):
        return Counter(request.json["number"] for request in list(self.upstream.requests))

    @contextmanager
    def under_load(self):
        """Calls succeed before the block, and must succeed again after it."""
        stop = threading.Event()

        def keep_ordering():
            while not stop.is_set():
                try:
                    self.order().raise_for_status()
                except requests.RequestException:
                    time.sleep(0.05)

        clients = [threading.Thread(target=keep_ordering, daemon=True) for _ in range(8)]
        for client in clients:
            client.start()
        try:
            self._await_successes()
            yield
            self._await_successes()
        finally:
            stop.set()
        for client in clients:
            client.join()

    def _await_successes(self):
        first = next(self._numbers)
        eventually(
            lambda: (
                sum(a["status"] == "success" and a["arguments"]["number"] > first for a in self.answers) >= 20
            ),
            60,
        )

    def log(self):
        executions, cursor = {}, None
        while True:
            page = self.api.ok("GET", "/executions", params={"limit": 1000, "cursor": cursor})
            executions |= {execution["id"]: execution for execution in page["items"]}
            if not (cursor := page["next"]):
                return executions

    def check_promises(self):
        self.release.set()
        eventually(self.server.is_healthy)
        eventually(lambda: not any(execution["status"] in PENDING for execution in self.log().values()), 60)
        log, received = self.log(), self.received()
        assert max(received.values()) == 1
        for answer in self.answers:
            assert answer["status"] in (log[answer["id"]]["status"], *PENDING, "awaiting_approval")
        orders = [execution for execution in log.values() if "number" in execution["arguments"]]
        assert received.keys() <= {execution["arguments"]["number"] for execution in orders}
        for execution in orders:
            number = execution["arguments"]["number"]
            if execution["status"] == "success":
                assert (execution["result"], received[number]) == ({"placed": number}, 1)
            elif received[number]:
                assert "outcome is unknown" in execution["error"]["message"]

        def figures():
            rows = self.api.ok("GET", "/stats")["items"]
            return sum(row["executions"] for row in rows), sum(
                e["count"] for row in rows for e in row["errors"]
            )

        statuses = Counter(execution["status"] for execution in log.values())
        eventually(lambda: figures() == (statuses["success"] + statuses["error"], statuses["error"]))
        return log

    def database(self):
        return closing(sqlite3.connect(self.server.folder / "hive.sqlite3", isolation_level=None, timeout=30))

    def redis(self):
        return redis.Redis(unix_socket_path=str(self.server.folder / "redis.sock"))

    def worker_process(self):
        with self.database() as database:
            return psutil.Process(
                database.execute("SELECT pid FROM tools_workerheartbeat ORDER BY seen_at DESC").fetchone()[0]
            )

    def redis_process(self):
        return next(process for process in self.server.processes() if process.name().startswith("valkey"))

    def web_process(self):
        """The one that answers requests. Its parent is the web server's own supervisor."""
        for process in reversed(self.server.processes()):
            with suppress(psutil.NoSuchProcess):
                if any(
                    c.status == "LISTEN" and c.laddr.port == self.server.port
                    for c in process.net_connections()
                ):
                    return process
        raise AssertionError("Nothing listens")
