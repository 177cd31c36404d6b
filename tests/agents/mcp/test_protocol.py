from base64 import b64encode

import pytest
import requests
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp_types.methods import serialize_server_result

from tests.support.calls import META, MODERN, modern
from tests.support.strategies import json_values

SUM = {"name": "calculator", "arguments": {"expression": "2+3"}}
LEGACY = ["2025-11-25", "2025-06-18", "2025-03-26"]


@pytest.fixture
def agent(team):
    return team.add_agent(["calculator"])


def failure(response):
    return response.status_code, response.json()["error"]["code"]


def test_foreign_origin_or_host_is_refused_before_the_key_is_read(agent):
    for headers in ({"Origin": "https://other.example"}, {"Origin": "null"}, {"Host": "other.example"}):
        assert agent.mcp("ping", headers=headers | {"Authorization": None}).status_code == 403
    for origin in (agent.url, "http://localhost:6274"):
        assert agent.mcp("ping", headers={"Origin": origin}).json()["result"] == {}


def test_missing_key_is_401_with_a_message_and_oauth_probes_get_json(team, agent):
    for key in (None, "Bearer wrong", f"Bearer {team.owner.api.token}"):
        refused = agent.mcp("ping", headers={"Authorization": key})
        assert (refused.status_code, refused.headers["WWW-Authenticate"]) == (401, "Bearer")
        assert refused.json()["jsonrpc"] == "2.0" and "Connect tab" in refused.json()["error"]["message"]
    known = ["oauth-protected-resource/mcp", "oauth-authorization-server", "openid-configuration"]
    probes = [requests.get(f"{agent.url}/.well-known/{name}") for name in known]
    for probe in [*probes, requests.post(f"{agent.url}/register", json={})]:
        assert failure(probe) == (404, "not_found")


def test_only_one_request_object_by_post_is_read(agent):
    url, ping = f"{agent.url}/mcp", {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    assert [agent.api.request(method, url).status_code for method in ("GET", "DELETE")] == [405, 405]
    for data in (b"", b"{", b"\xff"):
        assert failure(agent.api.post(url, data=data)) == (400, -32700)
    for body in ([ping], 5, {"id": 1, "method": "ping"}, ping | {"id": None}, ping | {"params": [1]}):
        assert failure(agent.api.post(url, json=body)) == (400, -32600)


def test_notification_gets_an_empty_202(agent):
    reply = agent.api.post(f"{agent.url}/mcp", json={"jsonrpc": "2.0", "method": "notifications/initialized"})
    assert (reply.status_code, reply.content) == (202, b"")


def test_modern_request_needs_its_meta_and_headers_that_match_the_body(agent):
    assert failure(agent.mcp("tools/list", headers={"MCP-Protocol-Version": MODERN})) == (400, -32602)
    for key in ("protocolVersion", "clientCapabilities"):
        assert failure(modern(agent, "tools/list", meta={META + key: None})) == (400, -32602)
    for header in ("MCP-Protocol-Version", "Mcp-Method", "Mcp-Name"):
        for value in (None, "2025-11-25", "=?base64?!?="):
            assert failure(modern(agent, "tools/call", SUM, headers={header: value})) == (400, -32020)
    encoded = f"=?base64?{b64encode(b'calculator').decode()}?="
    assert (
        modern(agent, "tools/call", SUM, headers={"Mcp-Name": encoded}).json()["result"]["isError"] is False
    )


def test_unknown_version_is_told_which_are_supported(agent):
    header = {"MCP-Protocol-Version": "2099-01-01"}
    for refused in (
        modern(agent, "tools/list", meta={f"{META}protocolVersion": "2099-01-01"}, headers=header),
        agent.mcp("tools/list", headers=header),
    ):
        assert failure(refused) == (400, -32022)
        assert refused.json()["error"]["data"] == {"supported": [MODERN, *LEGACY], "requested": "2099-01-01"}


def test_status_of_an_error_depends_on_the_revision(agent):
    for method, params, status, code in [
        ("resources/list", {}, 404, -32601),
        ("tools/call", {"name": "nothing"}, 400, -32602),
        ("tools/list", {"cursor": "2"}, 400, -32602),
    ]:
        assert failure(modern(agent, method, params)) == (status, code)
        assert failure(agent.mcp(method, params)) == (200, code)
    assert failure(modern(agent, "initialize")) == failure(modern(agent, "ping")) == (404, -32601)


def test_initialize_echoes_a_known_version_and_starts_no_session(agent):
    for asked, given_back in [
        *zip(LEGACY, LEGACY, strict=True),
        ("2024-11-05", LEGACY[0]),
        (MODERN, LEGACY[0]),
    ]:
        reply = agent.mcp("initialize", {"protocolVersion": asked}, headers={"MCP-Protocol-Version": None})
        assert (
            reply.json()["result"]["protocolVersion"] == given_back and "Mcp-Session-Id" not in reply.headers
        )


def test_call_needs_no_earlier_request_so_any_process_can_serve_it(agent):
    reply = agent.mcp("tools/call", SUM, headers={"MCP-Protocol-Version": None})
    assert reply.json()["result"]["structuredContent"] == {"value": 5}


def test_every_result_fits_the_official_types_of_its_revision(agent):
    for method, params in [("server/discover", {}), ("tools/list", {}), ("tools/call", SUM)]:
        result = modern(agent, method, params).json()["result"]
        assert serialize_server_result(method, MODERN, result) == result
        assert result["resultType"] == "complete" and result["_meta"][f"{META}serverInfo"]["name"] == "hive"
    assert modern(agent, "tools/list").json()["result"]["cacheScope"] == "private"
    for method, params in [("initialize", {}), ("ping", {}), ("tools/list", {}), ("tools/call", SUM)]:
        result = agent.mcp(method, params).json()["result"]
        assert serialize_server_result(method, LEGACY[0], result) == result


def test_id_comes_back_as_it_was_sent(agent):
    for request_id in (0, "", '"tools":[]', 2**70):
        body = {"jsonrpc": "2.0", "id": request_id, "method": "tools/list"}
        reply = agent.api.post(f"{agent.url}/mcp", json=body).json()
        assert (reply["id"], len(reply["result"]["tools"])) == (request_id, 1)


def some(**fields):
    return st.fixed_dictionaries({}, optional={name: good | json_values for name, good in fields.items()})


_meta = some(progressToken=st.just(1), **{f"{META}protocolVersion": st.just(MODERN)})
_names = st.sampled_from(["calculator", "call_tool", "search_tools"])
_arguments = some(name=_names, query=st.text(), expression=st.text(), arguments=st.just({}))
_params = some(
    name=_names, arguments=_arguments, _meta=_meta, requestId=st.just(1), protocolVersion=st.just(MODERN)
)
_methods = st.sampled_from(["tools/call"] * 4 + ["tools/list", "initialize", "notifications/cancelled"])


def test_no_request_causes_a_500(team):
    agent = team.add_agent(["calculator"], tool_search=True)

    @settings(max_examples=200)
    @given(_methods | json_values, _params, st.sampled_from([{"id": 1}, {"id": "\ud800"}, {}]))
    def check(method, params, request_id):
        body = {"jsonrpc": "2.0", "method": method, "params": params, **request_id}
        reply = agent.api.post(f"{agent.url}/mcp", json=body)
        assert reply.status_code == 202 or len(reply.json().keys() & {"result", "error"}) == 1
        assert reply.status_code < 500

    check()
