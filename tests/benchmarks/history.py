"""The dashboards and the log, over a month of 100,000 and then 1,000,000 calls, on both databases."""

import tempfile
from pathlib import Path

from tests.benchmarks.report import machine, table
from tests.benchmarks.sizes import timed_ms
from tests.support import ROOT
from tests.support.postgres import Postgres
from tests.support.server import Server

SIZES = [100_000, 1_000_000]
TOOLS, AGENTS = 200, 20
WINDOWS = ["1h", "24h", "7d", "30d"]
PREVIEW = "/alerts/rules/preview?window_minutes=5&min_calls=5&latency_statistic=p95"


def run(folder=None, upstream=None):
    """It makes no call, so it needs no upstream."""
    with tempfile.TemporaryDirectory(prefix="hive-history-", dir=folder) as scratch:
        columns = _measure(Server(Path(scratch, "sqlite")))
        with Postgres() as postgres:
            columns += _measure(Server(Path(scratch, "postgres"), DATABASE_URL=postgres.new_database()))
    header = ["", *(f"{database}, {size:,}" for database in ("SQLite", "PostgreSQL") for size in SIZES)]
    table(
        "History, median ms", header, [[name, *(column[name] for column in columns)] for name in columns[0]]
    )


def _measure(server):
    with server:
        api = server.create_user()
        for number in range(TOOLS):
            api.add_tool(
                name=f"tool_{number}", description="A quote.", kind="http", config={"url": "http://127.0.0.1"}
            )
        agents = [api.add_agent(["tool_0"], name=f"Agent {number}").id for number in range(AGENTS)]
        session = server.sign_in()
    columns = []
    for size in SIZES:
        script = f"from tests.benchmarks.history_fill import fill; fill({size})"
        server.manage("shell", "-v0", "-c", script, PYTHONPATH=str(ROOT))
        with server:
            assert (
                sum(
                    row["executions"]
                    for row in api.ok("GET", "/stats?window=30d&tests=1&limit=1000")["items"]
                )
                == size
            )
            paths = _paths(agents[0]).items()
            columns.append(
                {name: timed_ms(lambda path=path: session.get(server.url + path)) for name, path in paths}
            )
    return columns


def _paths(agent):
    dashboards = {"Overview": "/", "A tool": "/tools/t/tool_0/stats", "An agent": f"/agents/{agent}/stats"}
    filters = {
        "no filter": "",
        "tool": "tool=tool_150",
        "agent": f"agent={agent}",
        "tool and agent": f"tool=tool_0&agent={agent}",
        "failed": "status=error",
        "running": "status=running",
        "error code": "error=timeout",
        "a tool's reason": "tool=tool_0&reason=rate+limit",
        "tests": "source=test",
        "a source that has no calls": "source=chat",
        "conversation": "conversation=c40",
        "time": "window=1h",
        "text that is there": "q=AAPL",
        "text that is not": "q=nowhere",
    }
    return {
        **{
            f"{name}, {window}": f"{path}?window={window}"
            for name, path in dashboards.items()
            for window in WINDOWS
        },
        "Overview, 30d, by p95": "/?window=30d&sort=p95",
        **{f"Log, {name}": f"/executions?{query}" for name, query in filters.items()},
        "Preview of a rule for all tools, errors": f"{PREVIEW}&error_threshold=5",
        "Preview of a rule for all tools, p95": f"{PREVIEW}&latency_threshold_ms=1000",
        "Health": "/settings/health",
    }


if __name__ == "__main__":
    print(machine())
    run()
