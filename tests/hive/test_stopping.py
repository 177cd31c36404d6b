import os
import signal
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from tests.support import eventually
from tests.support.server import Server
from tools.samples.shop import database_file

PYTHON = """
async def run(args):
    await fetch(args["url"])
    return [await call_tool("count", {}), await call_tool("file_reader", {"name": "notes.txt"})]
"""
JAVASCRIPT = "async ({url}, {agent}) => { await fetch(url); agent.runtimeParams.seen = true; return 1 }"


def test_ctrl_c_reaches_every_helper_and_ends_no_call(tmp_path, upstream):
    release = Event()
    upstream.handle(lambda request: release.wait(60) and {})
    schema = {"type": "object", "properties": {"url": {"type": "string", "default": upstream.url}}}
    with Server(tmp_path / "data", HIVE_PRIVATE_HOSTS="127.0.0.1") as server, ThreadPoolExecutor() as threads:
        api = server.create_user()
        assert api.put("/files/shop.sqlite", data=database_file()).ok
        assert api.put("/files/notes.txt", data=b"Hello").ok
        api.add_tool(
            name="count", kind="database", config={"file": "shop.sqlite", "query": "SELECT 1 AS one"}
        )
        config = {"code": PYTHON, "calls": ["count", "file_reader"]}
        api.add_tool(name="py", kind="python", config=config, input_schema=schema)
        api.add_tool(name="js", kind="javascript", config={"code": JAVASCRIPT}, input_schema=schema)
        assert api.ok("POST", "/tools/count/test", {})["status"] == "success"
        calls = [threads.submit(api.ok, "POST", f"/tools/{name}/test", {}) for name in ("py", "js")]
        eventually(lambda: len(upstream.requests) == 2 or any(call.done() for call in calls))
        os.killpg(server.process.pid, signal.SIGINT)
        eventually(lambda: "Stopping" in server.log)
        release.set()
        assert [call.result()["error"] for call in calls] == [None, None]
        assert server.process.wait(60) == 0
