"""Ten minutes of mixed calls, to show that memory and file descriptors stay flat."""

from tests.benchmarks.contenders import SYMBOL, Hive
from tests.benchmarks.load import Call, load
from tests.benchmarks.report import memory_mb, table

MINUTES = 10


def run(folder, upstream):
    with Hive(folder, upstream) as hive:
        config = {
            "code": "async (args, {callTool}) => callTool('get_stock_price', args)",
            "calls": [hive.tool],
        }
        hive.api.add_tool(name="chain", kind="javascript", config=config, input_schema=SYMBOL)
        agent = hive.api.add_agent([hive.tool, "chain"])
        calls = [hive.call(), *(Call.rest(agent, tool, {"symbol": "AAPL"}) for tool in ("chain", hive.tool))]
        rows = []
        for minute in range(1, MINUTES + 1):
            hive.api.ok("PUT", "/variables/minute", {"value": str(minute)})  # Each change drops the caches.
            runs = [load(call, 16, 60 / len(calls)) for call in calls]
            hive.pages.get(hive.server.url).raise_for_status()
            processes = hive.processes()
            answered, wrong = (
                sum(len(getattr(result, name)) for result in runs) for name in ("latencies", "wrong")
            )
            rows.append(
                [minute, f"{answered:,}", wrong, memory_mb(processes), sum(p.num_fds() for p in processes)]
            )
    table("Soak", ["Minute", "Calls", "Wrong replies", "Memory (PSS), MB", "File descriptors"], rows)
