"""Each kind of tool through REST and MCP, on a trivial job and on larger ones."""

import sqlite3
from contextlib import ExitStack, closing

import psycopg

from tests.benchmarks.contenders import SYMBOL, Hive, stock_tool
from tests.benchmarks.load import Call, load
from tests.benchmarks.report import table
from tests.support.postgres import Postgres

AAPL = {"symbol": "AAPL"}
PRICES = "CREATE TABLE prices (symbol text, price real); INSERT INTO prices VALUES ('AAPL', 187.44)"
QUERY = "SELECT price FROM prices WHERE symbol = :symbol"


def run(folder, upstream):
    with ExitStack() as stack:
        hive = stack.enter_context(Hive(folder, upstream))
        cases = _cases(hive, folder, upstream, stack.enter_context(Postgres()).new_database())
        agent = hive.api.add_agent({tool for tool, _ in cases.values()}, files=["10000.csv", "100000.csv"])
        rows = []
        for label, (tool, arguments) in cases.items():
            rest, mcp = (
                Call.rest(agent, tool, arguments),
                Call.mcp(hive.mcp_url, agent.key, tool, arguments, b'"isError":false'),
            )
            runs = [
                load(rest, 1, 0),
                load(rest, 8, 0.5),
                load(rest, 1, 1.5),
                load(mcp, 1, 1.5),
                load(rest, 32, 3),
            ]
            assert not any(result.wrong for result in runs), (label, [result.wrong[:1] for result in runs])
            rows.append([label, runs[0].median_ms, runs[2].median_ms, runs[3].median_ms, runs[4].rate])
    table(
        "Kinds", ["Tool", "First call, ms", "REST median, ms", "MCP median, ms", "Calls/s, 32 clients"], rows
    )


def _cases(hive, folder, upstream, postgres_url):
    def add(name, kind, **config):
        return hive.api.add_tool(name=name, kind=kind, config=config, input_schema=SYMBOL)["name"], AAPL

    with psycopg.connect(postgres_url) as database:
        database.execute(PRICES)
    with closing(sqlite3.connect(folder / "prices.sqlite")) as database:
        database.executescript(PRICES)
    hive.api.ok("PUT", "/secrets/PRICES_URL", {"value": postgres_url})
    hive.api.ok("PUT", "/files/prices.sqlite", data=(folder / "prices.sqlite").read_bytes())
    for count in (10_000, 100_000):
        lines = (f"{row},customer {row},2026-01-{row % 28 + 1:02},{row * 1.25}\n" for row in range(count))
        hive.api.ok("PUT", f"/files/{count}.csv", data=f"id,name,day,total\n{''.join(lines)}".encode())
    for name in ("medium", "large"):
        hive.api.add_tool(**stock_tool(upstream, name, f"/{name}"))
    inner = hive.api.add_agent([hive.tool])
    hive.api.ok("PUT", "/secrets/INNER_KEY", {"value": inner.key})
    auth = {"type": "bearer", "token_secret": "INNER_KEY"}
    hive.api.add_tool(
        name="remote",
        kind="mcp",
        config={"url": hive.mcp_url, "tool": hive.tool},
        input_schema=SYMBOL,
        auth=auth,
    )
    chain = "async (args, {callTool}) => callTool('get_stock_price', args)"
    return {
        "HTTP": (hive.tool, AAPL),
        "HTTP, a 100 KB result": ("medium", AAPL),
        "HTTP, a 1 MB result": ("large", AAPL),
        "Webhook": add("hook", "webhook", url=f"{upstream}/hook"),
        "MCP, to this Hive's HTTP tool": ("remote", AAPL),
        "JavaScript": add("script", "javascript", code="async ({symbol}) => ({symbol})"),
        "JavaScript that calls the HTTP tool": add("chain", "javascript", code=chain, calls=[hive.tool]),
        "Python": add("snake", "python", code="def run(args):\n    return args"),
        "PostgreSQL": add("postgres", "database", connection_secret="PRICES_URL", query=QUERY),
        "SQLite": add("sqlite", "database", file="prices.sqlite", query=QUERY),
        "Calculator": ("calculator", {"expression": "1200 * 1.07^5"}),
        "Code Executor": ("code_executor", {"language": "python", "code": "sum(range(100))"}),
        "File Reader, 10,000 rows": ("file_reader", {"name": "10000.csv"}),
        "File Reader, 100,000 rows": ("file_reader", {"name": "100000.csv"}),
    }
