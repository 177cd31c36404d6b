import threading

from tests.support import eventually
from tests.support.models import Say, ScriptedModel
from tests.support.server import Server


def test_turns_go_on_after_every_process_is_killed(tmp_path, upstream):
    with Server(tmp_path / "data", HIVE_PRIVATE_HOSTS="127.0.0.1") as server, ScriptedModel() as model:
        api, pause = server.create_user(), threading.Event()
        api.ok("PUT", "/providers/local", {"kind": "openai-compatible", "base_url": f"{model.url}/v1"})
        api.add_tool(name="refund", description="Refunds.", endpoint=upstream.url, requires_approval=True)
        agent = api.add_agent(["refund"], model="scripted")
        model.will(Say(calls=[("refund", {})]), Say("Half a", pause=pause), "Done.")
        waiting = agent.api.ok("POST", "/agent/messages", {"message": "Refund it"})
        streaming = agent.api.ok("POST", "/agent/messages", {"message": "Talk", "wait": False})
        eventually(lambda: len(model.requests) == 2)

        server.kill()
        pause.set()
        server.start()

        api.ok("POST", f"/executions/{waiting['calls'][0]['id']}/approve")
        for turn in (waiting, streaming):
            assert agent.api.ok("GET", f"/agent/messages/{turn['id']}?wait=60")["text"] == "Done."
        assert len(upstream.requests) == 1
