"""What must stay hidden is looked for in every reply that a person can reach."""

import base64
import html
import json
import re
from functools import cached_property

import pytest
from django.db import connection

from hive.common.redis import redis_client
from tests.support import eventually
from tests.support.asking import Row
from tests.support.cast import Cast
from tests.support.crawl import LINK, shape_of
from tests.support.routes import ROWS
from tests.support.things import Things
from tests.support.upstream import Reply, Upstream

NAME = "zebra_ledger"
DETAILS = [
    "zebra description",
    "zebra parameter",
    "zebra-path",
    "zebra argument",
    "zebra result",
    "zebra_failure",
]
SECRET = "quagga-7f3a9c51e2d84b60"
HOOK = "okapi-2c61d0"  # A channel's address is a secret too.
SPELLINGS = [SECRET, HOOK, base64.b64encode(SECRET.encode()).decode()[:28]]
OTHERS = ["admin", "member", "outsider"]
# Where an admin learns that the tool exists and whose it is.
NAMES_IT = re.compile(r"/tools/private|/private-tools|/audit|/members/\d+/(role|remove|holdings)")
SEARCHES = [
    "/search",
    "/executions",
    "/api/v1/executions",
    "/tools",
    "/agents/tools",
    "/settings/audit",
    "/api/v1/tools",
    "/api/v1/audit",
]
ITS_THINGS = {"tool", "version", "case", "test", "call", "waiting", "rule"}


class PrivateThings(Things):
    description = "zebra description"
    arguments = {"order": "zebra argument"}
    hook = HOOK

    @cached_property
    def tool(self):
        self.api.ok("PUT", "/secrets/LEDGER_KEY", {"value": SECRET})
        self.api.add_tool(
            name=NAME,
            description=self.description,
            visibility="private",
            namespace="zebra_space",
            tags=["zebra_tag"],
            input_schema={"properties": {"order": {"type": "string", "description": "zebra parameter"}}},
            kind="http",
            config={"method": "GET", "url": f"{self.url}/zebra-path", "query": {"key": "{{LEDGER_KEY}}"}},
            auth={"type": "bearer", "token_secret": "LEDGER_KEY"},
        )
        self.api.ok("PATCH", f"/tools/{NAME}", {"timeout_seconds": 20, "tags": ["zebra_tag", "zebra_more"]})
        return NAME

    def _definition(self, **fields):
        return super()._definition(description="Nothing private.", **fields)

    @property
    def colleague(self):
        """So that the pages about removing a member list what the author holds."""
        return self.author.membership


def echo(request):
    """A careless service, which repeats the credential."""
    if HOOK in request.target:
        return Reply(body=f"Nothing at {request.target}", status=404)
    said = {"target": request.target, "token": request.headers["Authorization"]}
    said["encoded"] = base64.b64encode(SECRET.encode()).decode()
    if "fail" in request.target:
        return Reply({"error": {"code": "zebra_failure", "message": said}}, status=500)
    return {"found": "zebra result", **said}


@pytest.fixture(scope="module")
def cast(server):
    with Cast(server.url, PrivateThings) as made:
        things = made.things
        made.upstream.handle(echo)
        made.admins_hook = made.enter_context(Upstream())
        channel = {
            "name": "all",
            "type": "webhook",
            "target": made.admins_hook.url,
            "announce_approvals": True,
        }
        made.team.admin.api.ok("POST", "/alert-channels", channel)
        made.team.admin.api.ok("POST", "/alert-rules", {"error_threshold": 1, "channel": "all"})
        assert things.rule
        assert things.caller.call(things.tool, things.arguments).json()["result"]["found"] == "zebra result"
        assert things.caller.call(NAME, {"order": "fail"}).json()["status"] == "error"
        assert things.caller.call(NAME, {"zebra argument": 1}).status_code == 422
        assert things.caller.mcp("tools/call", {"name": NAME, "arguments": things.arguments}).ok
        things.api.ok("POST", f"/executions/{things.waiting}/deny", {"reason": "zebra reason"})
        del things.waiting  # The table's rows get another, which still waits.
        things.api.ok("POST", f"/tools/{NAME}/cases/run?{things.case}", {})
        assert things.conversation
        things.wait_for_alert()
        yield made


def reachable(cast, who):
    """Each path and its reply: every GET in the table of routes, searches, and wherever their links lead."""
    rows = [row for row in ROWS if row.method == "GET" and row.access.nobody == 401]
    rows += [Row(f"GET {path}?q=zebr", ()) for path in SEARCHES]
    pending = [row.filled(cast.things) for row in rows]
    seen = {kind_of_link(row.path) for row in pending}
    for row in pending:
        _, _, text = cast.ask(row, *cast.credentials(who, row))
        yield row.path, text
        for link in map(html.unescape, LINK.findall(text)):
            if kind_of_link(link) not in seen:
                seen.add(kind_of_link(link))
                pending.append(Row(f"GET {link}", ()))


def kind_of_link(link):
    """One of each shape is followed, but every execution."""
    path, _, query = link.partition("?")
    return path if "exec_" in path else shape_of(path), *sorted(re.findall(r"(\w+)=", query))


def test_the_author_sees_all_of_the_tool_and_never_the_secret(cast):
    everything = "".join(text for _, text in reachable(cast, "author"))
    assert [detail for detail in [NAME, *DETAILS, "[redacted]"] if detail not in everything] == []
    assert [spelling for spelling in SPELLINGS if spelling in everything] == []


@pytest.mark.parametrize("who", OTHERS)
def test_nobody_else_sees_the_tool_or_the_secret(cast, who):
    leaks = []
    for path, text in reachable(cast, who):
        # A refusal may repeat the name that the person typed.
        if NAME in path or (who == "admin" and NAMES_IT.search(path)):
            text = text.replace(NAME, "")
        leaks += [
            (path, found)
            for found in re.findall(rf".{{0,60}}(?:zebra|{'|'.join(SPELLINGS)}).{{0,20}}", text)[:1]
        ]
    assert leaks == []


def test_an_admin_sees_that_it_exists_and_whose_it_is(cast):
    listed = cast.team.admin.api.ok("GET", "/private-tools")["items"]
    assert {"name": NAME, "author": cast.people["author"].user.email, "enabled": True} in listed


@pytest.mark.parametrize("who", ["admin", "member"])
def test_every_request_about_it_is_answered_as_an_outsiders_is(cast, who):
    for row in (row for row in ROWS if row.names & ITS_THINGS):
        status, changes, text = cast.ask(row.filled(cast.things), *cast.credentials(who, row))
        assert (status, changes) == (
            cast.ask(row.filled(cast.things), *cast.credentials("outsider", row))[0],
            set(),
        ), row.request
        assert "zebra" not in text.replace(NAME, ""), row.request


def test_an_admin_does_not_reach_it_through_the_authors_agent(cast):
    admin, agent = cast.team.admin, cast.things.agent
    key = admin.api.add_key(agent, role="admin")
    cast.model.will("Done.")
    cast.model.requests.clear()
    replies = [
        key.api.get("/agent/tools"),
        key.mcp("tools/list"),
        key.call("zebr_ledger"),  # An unknown name is answered with the nearest ones.
        key.api.get(f"/agent/calls/{cast.things.call}"),
        key.api.post("/agent/messages", json={"message": "Hello"}),
        admin.api.patch(f"/agents/{agent}", json={"system_prompt": "Be brief."}),
    ]
    assert "calculator" in replies[0].text
    assert [reply.url for reply in replies if "zebra" in reply.text] == []
    assert "zebra" not in json.dumps(cast.model.requests[-1].json)
    assert key.call(NAME, cast.things.arguments).json()["error"]["code"] == "unknown_tool"


def test_an_admins_channel_hears_nothing_of_it(cast):
    assert eventually(lambda: [each for each in cast.upstream.requests if NAME.encode() in each.body])
    assert cast.admins_hook.requests == []


def database_dump():
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            yield from (f"{table}: {row}" for row in cursor)


def redis_dump():
    redis = redis_client()
    readers = {
        b"string": redis.get,
        b"hash": redis.hgetall,
        b"set": redis.smembers,
        b"list": lambda key: redis.lrange(key, 0, -1),
        b"zset": lambda key: redis.zrange(key, 0, -1),
        b"stream": redis.xrange,
        b"none": str,  # It has just expired.
    }
    return [f"{key}: {readers[redis.type(key)](key)}" for key in redis.scan_iter(count=1000)]


def test_the_secret_is_in_no_dump_of_the_database_or_redis_nor_in_the_log(cast, server):
    assert cast.upstream.requests[0].query["key"] == [SECRET]
    rows, keys = list(database_dump()), redis_dump()
    assert keys and any("zebra result" in row for row in rows)
    sent_to_model = [request.body.decode() for request in cast.model.requests]
    texts = [*rows, *keys, *sent_to_model, server.log]
    assert [text for text in texts if any(spelling in text for spelling in SPELLINGS)] == []
