import asyncio
from base64 import b64decode

import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from agents.mcp.shapes import describe_tool
from tests.support import eventually
from tests.support.calls import (
    MODERN,
    PNG,
    events,
    execution_with,
    held,
    hook,
    in_background,
    mcp_call,
    modern,
    script,
    takes,
)
from tools.kinds.base import Definition
from tools.models import Execution

STEPS = "async function* () { for (const progress of [0, 50, 50, 100]) yield {progress, status: 'Busy'}; return 7; }"


def described(modern=False, **fields):
    return describe_tool(Definition("t", "javascript", {"code": "() => 1"}, **fields), modern)


def test_tools_carry_titles_and_hints_and_their_description_as_typed(team, upstream):
    for method in ("GET", "DELETE", "POST"):
        config = {"method": method, "url": upstream.url}
        team.add_tool(
            name=method, display_name=f"A {method}", description="<symbol> a || b", kind="http", config=config
        )
    tools = team.add_agent(["GET", "DELETE", "POST"]).mcp("tools/list").json()["result"]["tools"]
    assert {tool["title"]: tool["annotations"] for tool in tools} == {
        "A DELETE": {"readOnlyHint": False, "destructiveHint": True},
        "A GET": {"readOnlyHint": True, "destructiveHint": False},
        "A POST": {"readOnlyHint": False},
    }
    assert {tool["description"] for tool in tools} == {"<symbol> a || b"}


def test_input_schema_is_respelled_where_a_client_would_refuse_the_list():
    schema = takes(anything=True, tags="array", region={"type": "string", "x-mcp-header": "Region"})
    expected = takes(anything={}, tags={"type": "array", "items": {}}, region="string")
    assert described(input_schema=schema)["inputSchema"] == expected
    assert "draft-07" in described(input_schema=takes(pair={"items": [{}, {}]}))["inputSchema"]["$schema"]


def test_output_schema_is_listed_only_in_a_form_that_clients_can_hold_a_result_to():
    assert ["outputSchema" in described(era, output_schema={"type": "array"}) for era in (False, True)] == [
        False,
        True,
    ]
    dated = takes(at={"type": "string", "format": "date-time"})
    assert described(output_schema=dated)["outputSchema"] == takes(at="string")
    for pattern, listed in [
        (r"^(?:[\w.-]+)@\d{1,3}$", True),
        (r"\d+\-\d+", False),
        ("(?i)a", False),
        ("a{,3}", False),
    ]:
        assert ("outputSchema" in described(output_schema=takes(a={"pattern": pattern}))) == listed


def test_failure_of_a_tool_with_an_output_schema_is_text_alone(team, upstream):
    upstream.reply({"message": "Closed"}, status=503)
    team.add_tool(**hook(upstream, output_schema=takes("price", price="number")))
    result = mcp_call(team.add_agent(["echo"]), "echo")
    assert result["isError"] and "structuredContent" not in result and result["_meta"]["status"] == 503
    assert result["content"][0]["text"].startswith("upstream_error")


def test_headers_carry_the_conversation_message_and_context(team):
    agent = team.add_agent(["calculator"])
    headers = {"Hive-Conversation": "c1", "Hive-Message": "m1", "Hive-Context": '{"user_id": 7}'}
    mcp_call(agent, "calculator", {"expression": "1"}, headers=headers)
    row = Execution.objects.get(agent_id=agent.id)
    assert (row.source, row.conversation_id, row.message_id, row.context) == (
        "mcp",
        "c1",
        "m1",
        {"user_id": 7},
    )
    refused = agent.mcp("tools/call", {"name": "calculator"}, headers={"Hive-Context": "user=7"})
    assert "Hive-Context" in refused.json()["error"]["message"]


def test_only_a_tool_that_reports_progress_streams_and_only_when_asked(team):
    team.add_tool(**script("steps", STEPS))
    agent, token = team.add_agent(["steps", "calculator"]), {"_meta": {"progressToken": "p"}}
    for params, accept, kind in [
        ({"name": "steps", **token}, "application/json, text/event-stream", "text/event-stream"),
        ({"name": "steps", **token}, "application/json", "application/json"),
        ({"name": "steps"}, "*/*", "application/json"),
        ({"name": "calculator", **token}, "*/*", "application/json"),
    ]:
        assert agent.mcp("tools/call", params, headers={"Accept": accept}).headers["Content-Type"] == kind


def test_last_event_of_a_stream_stays_under_one_mebibyte(team):
    code = "async function* ({n}) { yield {progress: 1}; return {text: 'x'.repeat(n)}; }"
    team.add_tool(**script("big", code, takes(n="integer")))
    params = {"name": "big", "arguments": {"n": 700_000}, "_meta": {"progressToken": 1}}
    response = team.add_agent(["big"]).mcp("tools/call", params)
    *_, last = events(response)
    assert len(response.content) < 2**20 and last["result"]["content"][0]["text"].count("x") > 700_000


def test_older_client_cancels_by_request_id(team, upstream):
    team.add_tool(**hook(upstream))
    agent = team.add_agent(["echo"])
    notice = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
    with held(upstream):
        waiter = in_background(mcp_call, agent, "echo")
        eventually(lambda: upstream.requests)
        assert agent.api.post(f"{agent.url}/mcp", json=notice).status_code == 202
        assert waiter.result(20)["content"][0]["text"].startswith("cancelled")
        later = in_background(mcp_call, agent, "echo")
        with pytest.raises(TimeoutError):  # The same id, but a later request.
            later.result(1.5)
    assert later.result()["isError"] is False


def test_modern_client_cancels_by_closing_the_stream(team, upstream):
    team.add_tool(**hook(upstream))
    code = "async function* (args, {callTool}) { yield {progress: 1}; await callTool('echo', {}); }"
    team.add_tool(**script("slow", code, calls=["echo"]))
    agent = team.add_agent(["slow"])
    with held(upstream):
        with modern(
            agent, "tools/call", {"name": "slow"}, meta={"progressToken": 1}, stream=True
        ) as response:
            assert next(events(response))["method"] == "notifications/progress"
        assert Execution.objects.get(pk=execution_with(agent, "error")).error_code == "cancelled"


@pytest.mark.parametrize(("mode", "revision"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_official_client_lists_and_calls(team, upstream, mode, revision):
    upstream.reply(body=b64decode(PNG), headers={"Content-Type": "image/png"})
    team.add_tool(**hook(upstream, "chart"))
    team.add_tool(**script("steps", STEPS))
    team.add_tool(**script("quote", "() => ({price: 1.5})", output_schema=takes("price", price="number")))
    team.add_tool(**script("rows", "() => [1, 2]", output_schema={"type": "array"}))
    agent, reports = team.add_agent(["chart", "steps", "quote", "rows"]), []

    async def note(progress, total, message):
        reports.append((progress, total, message))

    async def use():
        http = httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {agent.key}"}, timeout=60, trust_env=False
        )
        async with (
            http,
            Client(streamable_http_client(f"{agent.url}/mcp", http_client=http), mode=mode) as hive,
        ):
            assert hive.protocol_version == revision
            assert [tool.name for tool in (await hive.list_tools()).tools] == [
                "chart",
                "quote",
                "rows",
                "steps",
            ]
            assert (await hive.call_tool("quote")).structured_content == {"price": 1.5}
            assert (await hive.call_tool("rows")).content[0].text == "[1,2]"
            [image] = (await hive.call_tool("chart")).content
            assert (image.type, image.mime_type, image.data) == ("image", "image/png", PNG)
            assert (await hive.call_tool("steps", progress_callback=note)).content[0].text == "7"
            assert (await hive.call_tool("quote", {"extra": 1})).is_error
            with pytest.raises(MCPError, match="no tool named"):
                await hive.call_tool("nothing")

    in_background(asyncio.run, use()).result()  # Playwright may hold this thread's event loop.
    assert reports == [(0, 100, "Busy"), (50, 100, "Busy"), (100, 100, "Busy")]


def test_upstream_tool_that_sends_only_structured_content_is_passed_on(team, upstream):
    @upstream.handle
    def answer(request):
        result = {"content": [], "structuredContent": {"degrees": 4}, "resultType": "complete"}
        if request.json["method"] != "tools/call":
            result = {"protocolVersion": "2025-11-25", "supportedVersions": [MODERN], "capabilities": {}}
        return {"jsonrpc": "2.0", "id": request.json.get("id"), "result": result}

    team.add_tool(name="weather", kind="mcp", config={"url": upstream.url, "tool": "weather"})
    result = mcp_call(team.add_agent(["weather"]), "weather")
    assert (result["structuredContent"], result["content"][0]["text"]) == ({"degrees": 4}, '{"degrees":4}')
