from concurrent.futures import ThreadPoolExecutor

from tests.support import at_once, eventually


def test_a_slow_tool_or_a_busy_agent_leaves_room_for_others(start_rig):
    rig = start_rig(HIVE_MAX_CALLS="10")
    rig.add_tool("other_order")
    other = rig.api.add_agent(["other_order"])
    with ThreadPoolExecutor(8) as threads:
        held = [threads.submit(rig.order, hold=True) for _ in range(8)]
        eventually(lambda: len(rig.received()) == 8)

        refused = rig.order()
        assert (refused.status_code, refused.json()["error"]["code"]) == (503, "overloaded")
        assert refused.headers["Retry-After"] == "1"
        unwatched = rig.order(wait=False).json()
        eventually(lambda: rig.log()[unwatched["id"]]["error"])
        assert rig.log()[unwatched["id"]]["error"]["code"] == "overloaded"
        assert rig.order(other, "other_order").json()["status"] == "success"

        rig.release.set()
    assert {call.result().json()["status"] for call in held} == {"success"}
    assert rig.order().json()["status"] == "success"
    rig.check_promises()


def test_a_repeated_idempotency_key_returns_the_first_execution_even_across_a_restart(rig):
    def order(_=None):
        return rig.agent.call(
            "place_order", {"number": 1, "hold": True}, wait=False, headers={"Idempotency-Key": "one"}
        ).json()

    ids = {execution["id"] for execution in at_once(20, order)}
    eventually(rig.received)
    assert {order()["id"]} == ids
    rig.release.set()
    eventually(lambda: order()["status"] == "success")
    rig.server.kill()
    rig.server.start()
    assert {order()["id"]} == ids == rig.check_promises().keys()
