"""The official conformance suite of MCP, in each revision that has the scenario."""

import json
from contextlib import closing
from http.client import HTTPConnection

import pytest

from tests.interop.test_clients import STEPS
from tests.support.calls import PNG, script, takes
from tests.support.upstream import Reply, Upstream

OLDEST, OLDER, CURRENT = "2025-06-18", "2025-11-25", "2026-07-28"
SCENARIOS = {
    "server-initialize": [OLDEST, OLDER],
    "ping": [OLDEST, OLDER],
    "tools-list": [OLDEST, OLDER, CURRENT],
    "tools-call-simple-text": [OLDEST, OLDER, CURRENT],
    "tools-call-error": [OLDEST, OLDER, CURRENT],
    "tools-call-image": [OLDEST, OLDER, CURRENT],
    "tools-call-audio": [OLDEST, OLDER, CURRENT],
    "tools-call-with-progress": [OLDEST, OLDER, CURRENT],
    "json-schema-2020-12": [OLDER, CURRENT],
    "http-header-validation": [CURRENT],
    "dns-rebinding-protection": [OLDER, CURRENT],
}
NEWEST_DRAFT = takes(address={"$ref": "#/$defs/address"}, phone="string", email="string") | {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "$defs": {"address": takes(city="string") | {"$anchor": "addressDef"}},
    "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
    "if": {"required": ["address"]},
    "then": {"required": ["phone"]},
    "else": {"required": ["email"]},
    "additionalProperties": False,
}
TOOLS = [
    script("a_first_tool", "() => 'Some scenarios call whichever tool is listed first.'"),
    script("test_simple_text", "() => 'Some text.'"),
    script("test_error_handling", "() => { throw new Error('This tool always fails.'); }"),
    script("test_image_content", f"() => ({{content_type: 'image/png', base64: '{PNG}'}})"),
    script("test_audio_content", "() => ({content_type: 'audio/wav', base64: 'UklGRgQAAABXQVZF'})"),
    script("test_tool_with_progress", STEPS),
    script("json_schema_2020_12_tool", "() => null", NEWEST_DRAFT),
]


@pytest.fixture
def keyed_url(team, server):
    """The suite cannot send a key, so this adds one and passes all else on as it came, even the Host header."""
    agent = team.add_agent([team.add_tool(**tool)["name"] for tool in TOOLS])

    def forward(request):
        with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as hive:
            headers = dict(request.headers) | {"Authorization": f"Bearer {agent.key}"}
            hive.request(request.method, request.target, request.body, headers)
            reply = hive.getresponse()
            return Reply(
                body=reply.read(),
                status=reply.status,
                headers={"Content-Type": reply.headers["Content-Type"]},
            )

    with Upstream() as relay:
        relay.handle(forward)
        yield f"{relay.url}/mcp"


@pytest.mark.parametrize(
    ("scenario", "revision"), [(name, at) for name, each in SCENARIOS.items() for at in each]
)
def test_scenario(node, keyed_url, tmp_path, scenario, revision):
    options = [
        "--url",
        keyed_url,
        "--scenario",
        scenario,
        "--spec-version",
        revision,
        "--output-dir",
        tmp_path,
    ]
    done = node("node_modules/.bin/conformance", "server", *options)
    assert done.returncode == 0, done.stdout + done.stderr
    [report] = tmp_path.rglob("checks.json")
    checks = json.loads(report.read_text())
    assert [check for check in checks if check["status"] in ("FAILURE", "WARNING")] == []
    assert any(check["status"] == "SUCCESS" for check in checks)
