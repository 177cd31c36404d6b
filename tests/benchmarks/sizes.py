"""Every page, the lists and imports, in a usual workspace and in one ten times its size."""

import json
import os
import statistics
import time
from pathlib import Path

from tests.benchmarks.contenders import Hive, stock_tool
from tests.benchmarks.load import Call, load
from tests.benchmarks.report import table
from tests.support.crawl import crawl

SIZES = [(200, 20), (2000, 200)]


def timed_ms(function, repeats=7):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        function().raise_for_status()
        times.append((time.perf_counter() - started) * 1000)
    return statistics.median(times)


def run(folder, upstream):
    columns = []
    for tools, agents in SIZES:
        (folder / str(tools)).mkdir()
        with Hive(folder / str(tools), upstream) as hive:
            columns.append(_measure(hive, upstream, tools, agents))
    rows = [[name, *(column.get(name) for column in columns)] for name in columns[-1]]
    table("Sizes, median ms", ["", *(f"{tools:,} tools, {agents} agents" for tools, agents in SIZES)], rows)
    if corpus := os.environ.get("HIVE_TEST_CORPUS"):
        _imports(folder, upstream, Path(corpus, "openapi"))


def _measure(hive, upstream, tools, agents):
    names = [hive.api.add_tool(**stock_tool(upstream, f"quote_{number}"))["name"] for number in range(tools)]
    for number in range(agents - 1):
        agent = hive.api.add_agent([names[0], *names[number * 10 : number * 10 + 10]], name=f"Agent {number}")
        for name in names[number * 10 : number * 10 + 10]:
            agent.call(name, {"symbol": "AAPL"})
    wide = hive.api.add_agent(names[: tools // 4], name="Wide")
    figures = {
        "A call": load(Call.rest(wide, names[0], {"symbol": "AAPL"}), 1, 2).median_ms,
        "MCP tools/list, a quarter of the tools": timed_ms(lambda: wide.mcp("tools/list")),
        "GET /agent/tools?format=openai, the same": timed_ms(
            lambda: wide.api.get("/agent/tools?format=openai")
        ),
        "A change, then a call": timed_ms(
            lambda: (
                hive.api.put("/variables/any", json={"value": "x"})
                and wide.call(names[0], {"symbol": "AAPL"})
            )
        ),
        "A change, then tools/list": timed_ms(
            lambda: hive.api.put("/variables/any", json={"value": "x"}) and wide.mcp("tools/list")
        ),
    }
    for path in ("/tools", "/agents", "/secrets", "/executions", "/stats"):
        figures[f"GET /api/v1{path}"] = timed_ms(lambda path=path: hive.api.get(path))
    starts = ["/", f"/agents/{wide.id}", f"/tools/t/{names[0]}", "/search?q=quote"]
    for shape, path in sorted(crawl(hive.pages, hive.server.url, starts).items()):
        figures[shape] = timed_ms(lambda path=path: hive.pages.get(hive.server.url + path))
    return figures


def _imports(folder, upstream, documents):
    rows = []
    with Hive(folder, upstream) as hive:
        for path in sorted([*documents.glob("*.json"), *documents.glob("*.yaml")], key=os.path.getsize)[-3:]:
            api = hive.server.create_user("owner@example.com", "--workspace", path.stem)
            body = json.dumps({"source": path.read_text(), "base_url": upstream})
            started = time.perf_counter()
            reply = api.post("/imports", data=body).json()
            rows.append(
                [path.name, len(reply["created"]), len(reply["skipped"]), time.perf_counter() - started]
            )
    table("Imports", ["Document", "Tools", "Skipped", "Seconds"], rows)
