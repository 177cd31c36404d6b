"""Two web and two worker processes, each with a data folder of its own, on one PostgreSQL and one Redis."""

import sys
from collections import Counter
from contextlib import ExitStack

import psycopg
import pytest

from tests.faults.rig import Rig
from tests.support import at_once, eventually
from tests.support.clients import Api
from tests.support.redis import shared_redis
from tests.support.server import Server
from tests.support.upstream import Upstream


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, postgres):
    folder = tmp_path_factory.mktemp("cluster")
    with ExitStack() as stack:
        shared = {
            "DATABASE_URL": postgres.new_database(),
            "REDIS_URL": stack.enter_context(shared_redis(folder)),
            "HIVE_SECRET_KEY": "one key for every machine of this test",
            "HIVE_PRIVATE_HOSTS": "127.0.0.1",
        }
        parts = ["web", "web", "worker", "worker", "beat"]
        servers = [
            Server(folder / f"{part}{index}", only=part, **shared).launch()
            for index, part in enumerate(parts)
        ]
        for server in servers:
            stack.push(server)
        eventually(lambda: servers[0].is_healthy() and servers[1].is_healthy(), 90)
        eventually(lambda: all("is running" in server.log for server in servers))
        rig = Rig(servers[0], stack.enter_context(Upstream()))
        rig.urls, rig.servers, rig.database_url = (
            [server.url for server in servers[:2]],
            servers,
            shared["DATABASE_URL"],
        )
        yield rig
        for server in servers:
            print(server.log[-3000:], file=sys.stderr)


def test_limits_are_shared(cluster):
    cluster.add_tool("limited", rate_limit={"calls": 10, "seconds": 600})
    for agent, tool in [
        (cluster.api.add_agent(["limited"]), "limited"),
        (cluster.api.add_agent(["place_order"], max_calls_per_message=10), "place_order"),
        (
            cluster.api.add_agent([{"tool_id": "place_order", "max_calls_per_conversation": 10}]),
            "place_order",
        ),
    ]:
        doors = [(agent.through(url), tool) for url in cluster.urls]
        replies = at_once(
            50, lambda at, doors=doors: cluster.order(*doors[at % 2], conversation_id="c", message_id="m")
        )
        assert Counter(reply.status_code for reply in replies) == {200: 10, 429: 40}


def test_a_call_made_on_one_is_approved_on_the_other(cluster):
    agent = cluster.api.add_agent(["place_order"], require_approval=True)
    waiting = cluster.order(agent).json()
    Api(cluster.urls[1], cluster.api.token).ok("POST", f"/executions/{waiting['id']}/approve")
    assert agent.outcome(waiting["id"])["status"] == "success"


def test_a_revoked_key_fails_at_once_everywhere(cluster):
    agent = cluster.api.add_agent(["place_order"])
    assert all(cluster.order(agent.through(url)).ok for url in cluster.urls)
    cluster.api.ok("DELETE", f"/agents/{agent.id}/keys/{agent.key_id}")
    assert [cluster.order(agent.through(url)).status_code for url in cluster.urls] == [401, 401]


def test_mcp_needs_no_session(cluster):
    first, second = (cluster.agent.through(url) for url in cluster.urls)
    assert "Mcp-Session-Id" not in first.mcp("initialize", {"protocolVersion": "2025-11-25"}).headers
    reply = second.mcp(
        "tools/call", {"name": "place_order", "arguments": {"number": -1, "hold": False}}
    ).json()
    assert reply["result"]["content"][0]["text"] == '{"placed":-1}'


def test_every_worker_reads_an_upload(cluster):
    assert cluster.api.put("/files/notes.txt", data=b"Kept in the database.").ok
    reader = cluster.api.add_agent(["file_reader"], files=["notes.txt"]).through(cluster.urls[1])
    workers = "SELECT count(DISTINCT worker) FROM tools_execution WHERE tool_name = 'file_reader'"

    def both_have_read():
        for reply in at_once(8, lambda _: reader.call("file_reader", {"name": "notes.txt"})):
            assert "Kept in the database." in str(reply.json()["result"])
        with psycopg.connect(cluster.database_url) as database:
            return database.execute(workers).fetchone() == (2,)

    eventually(both_have_read)


def test_calls_go_on_when_a_worker_machine_is_lost(cluster):
    with cluster.under_load():
        cluster.servers[2].kill()
    cluster.check_promises()
