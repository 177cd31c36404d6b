"""How long a failed call takes to reach the figures, and to set off an alert at a webhook."""

import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.benchmarks.contenders import Hive, stock_tool
from tests.benchmarks.load import load
from tests.benchmarks.report import table
from tests.support import eventually
from tests.support.upstream import Upstream

PROBES = 20
GAP_SECONDS = 0.7  # It does not divide the workers' 2 s, so the probes fall all over their cycle.
CLIENTS = 32


def run(folder, upstream):
    rows, arrivals = [], {}
    with Hive(folder, upstream) as hive, Upstream() as receiver:
        receiver.handle(lambda request: {"at": arrivals.setdefault(request.json["tool"], time.monotonic())})
        hive.api.ok("POST", "/alert-channels", {"name": "ops", "type": "webhook", "target": receiver.url})
        hive.api.ok("POST", "/alert-rules", {"error_threshold": 1, "channel": "ops"})
        for label, clients in (("idle", 0), (f"{CLIENTS} clients calling", CLIENTS)):
            names = [f"probe_{clients}_{number}" for number in range(PROBES)]
            for name in names:
                hive.api.add_tool(**stock_tool(upstream, name))
            agent = hive.api.add_agent(names, name=label)
            with _busy(hive, clients):
                made, counted = _probe(hive, agent, names)
                eventually(lambda names=names: arrivals.keys() >= set(names), 60)
            for measure, seen in (("In /stats", counted), ("Alert at the webhook", arrivals)):
                delays = [seen[name] - made[name] for name in names]
                rows.append([f"{measure}, {label}", statistics.median(delays), max(delays)])
    table(f"Freshness, seconds from making each of {PROBES} calls", ["", "Median", "Longest"], rows)


def _probe(hive, agent, names):
    """Calls each tool once without its argument. Returns when it did, and when the figures first had the call."""
    made, counted = {}, {}

    def make():
        for name in names:
            made[name] = time.monotonic()
            assert agent.call(name, {}).status_code == 422
            time.sleep(GAP_SECONDS)

    def all_counted():
        for row in hive.api.ok("GET", "/stats?window=1h&limit=1000")["items"]:
            counted.setdefault(row["tool"], time.monotonic())
        return counted.keys() >= set(names)

    with ThreadPoolExecutor() as threads:
        making = threads.submit(make)
        eventually(lambda: all_counted() or (making.done() and making.result()), PROBES * GAP_SECONDS + 60)
    return made, counted


@contextmanager
def _busy(hive, clients):
    done = threading.Event()

    def keep_calling():
        while clients and not done.is_set():
            assert not (wrong := load(hive.call(), clients, 2).wrong), wrong[0]

    with ThreadPoolExecutor() as threads:
        calling = threads.submit(keep_calling)
        try:
            yield
        finally:
            done.set()
        calling.result()
