"""Calls per second, latency, memory and restart time, for Hive and its peers in turn."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import requests

from tests.benchmarks.contenders import ContextForge, FastMCP, Hive, peer_python
from tests.benchmarks.load import Call, load
from tests.benchmarks.report import memory_mb, table

SECONDS = 10


def run(folder, upstream):
    kinds = [Hive, ContextForge, FastMCP] if peer_python() else [Hive]
    if not peer_python():
        print("The peers need Python 3.12 or 3.13. Name one in PEER_PYTHON to measure them too.")
    columns = {}
    for kind in kinds:
        print(f"Measuring {kind.name}.", flush=True)
        with kind(folder, upstream) as contender:
            columns[kind.name] = _measure(contender)
    rows = [[measure, *(column.get(measure) for column in columns.values())] for measure in columns["Hive"]]
    table("Calls", ["Measure", *columns], rows)


def _measure(contender):
    is_hive, runs, figures = isinstance(contender, Hive), [], {}

    def measured(call, clients, seconds=SECONDS):
        runs.append(result := load(call, clients, seconds))
        assert not (is_hive and result.wrong), result.wrong[0]
        return result

    measured(contender.call(), 32, 3)  # To warm up.
    rest = (
        {"REST": Call.rest(contender.agent, contender.tool, {"symbol": "AAPL"}, b"187.44")} if is_hive else {}
    )
    for interface, call in ({"MCP": contender.call()} | rest).items():
        # The best of three, because a peer's two workers do not always get half of the connections each.
        busy = max((measured(call, 32, SECONDS / 2) for _ in range(3)), key=lambda result: result.rate)
        figures[f"{interface} calls/s, 32 clients"] = busy.rate
        figures[f"{interface} p99 ms, 32 clients"] = busy.p99_ms
        figures[f"{interface} median ms, 1 client"] = measured(call, 1, SECONDS / 2).median_ms
    figures["Memory (PSS) after that load, MB"] = memory_mb(contender.processes())
    for clients in (200, 1000) if is_hive else (200,):
        with ThreadPoolExecutor() as threads:
            page = threads.submit(_page_ms, contender) if is_hive else None
            figures[f"Median ms, {clients:,} clients on a 1 s service"] = measured(
                contender.call("SLOW"), clients
            ).median_ms
        if page:
            figures[f"Median ms of a page meanwhile ({clients:,})"] = page.result()
        figures[f"Memory (PSS) after {clients:,} clients, MB"] = memory_mb(contender.processes())
    figures["Wrong or missing replies"] = sum(len(result.wrong) for result in runs)
    if is_hive:
        answered = sum(len(result.latencies) for result in runs)
        assert contender.successes_recorded() == answered
        figures["Calls answered, all found in the log"] = f"{answered:,}"
    figures["Restart to first call, s"] = contender.seconds_to_restart()
    return figures


def _page_ms(hive):
    times = []
    for _ in range(15):
        time.sleep(0.47)
        response = hive.pages.get(f"{hive.server.url}/", allow_redirects=False)
        assert response.status_code == requests.codes.ok
        times.append(response.elapsed.total_seconds() * 1000)
    return statistics.median(times)
