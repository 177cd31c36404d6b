"""Sound sources with junk in any one place. Each is imported or refused with a reason, never a crash."""

import json
from copy import deepcopy
from functools import reduce
from operator import getitem

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.strategies import json_values

URL = "http://127.0.0.1:9"  # Importing never calls it.
SCHEMA = {
    "type": "object",
    "required": ["a"],
    "properties": {"a": {"type": "array", "items": {"enum": [1]}}, "b-c": {"allOf": [{"default": "x"}]}},
}
OPENAPI = {
    "openapi": "3.1.0",
    "info": {"title": "Shelves"},
    "servers": [{"url": "http://{host}:9", "variables": {"host": {"default": "127.0.0.1"}}}],
    "security": [{"key": []}, {"login": ["read"]}],
    "paths": {
        "/shelves/{id}": {
            "parameters": [{"name": "id", "in": "path", "style": "label", "schema": {"type": "integer"}}],
            "put": {
                "operationId": "put_shelf",
                "summary": "Stores a shelf.",
                "tags": ["shelves"],
                "requestBody": {
                    "content": {"application/json": {"schema": {"$ref": "#/components/schemas/S"}}}
                },
            },
        }
    },
    "components": {
        "schemas": {"S": SCHEMA},
        "securitySchemes": {
            "key": {"type": "apiKey", "in": "header", "name": "X-Key"},
            "login": {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/token"}}},
        },
    },
}
SWAGGER = {
    "swagger": "2.0",
    "host": "127.0.0.1:9",
    "basePath": "/v1",
    "schemes": ["http"],
    "consumes": ["multipart/form-data"],
    "security": [{"login": []}],
    "securityDefinitions": {"login": {"type": "basic"}},
    "paths": {
        "/jars": {
            "post": {
                "parameters": [{"name": "n", "in": "formData", "type": "array", "collectionFormat": "csv"}]
            }
        }
    },
}
DEFINITIONS = [
    {
        "name": "own",
        "kind": "http",
        "config": {"method": "POST", "url": URL, "headers": {"A": "{{a}}"}, "select": "a"},
        "auth": {"type": "api_key", "header": "X-Key", "key_secret": "KEY"},
        "input_schema": SCHEMA,
        "rate_limit": {"calls": 1, "seconds": 1},
        "tags": ["a"],
    },
    {"name": "sql", "kind": "database", "config": {"connection_secret": "DB", "query": "SELECT :a"}},
    {"name": "hook", "endpoint": URL, "output_schema": {"type": "object"}},
    {"type": "function", "function": {"name": "openai", "description": "Asks.", "parameters": SCHEMA}},
]
MCP_LISTING = {
    "tools": [
        {"name": "count", "annotations": {"title": "Count"}, "inputSchema": SCHEMA, "outputSchema": {}}
    ],
    "nextCursor": None,
}
JUNK = json_values | st.sampled_from([None, [], {}, [{}], "{{", "{{a}}", {"$ref": "#"}, {"$ref": "#/paths"}])


def places(value, path=()):
    entries = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for key, inner in entries:
        yield (*path, key)
        yield from places(inner, (*path, key))


@st.composite
def spoilt(draw, document):
    document = deepcopy(document)
    *path, key = draw(st.sampled_from(list(places(document))))
    holder = reduce(getitem, path, document)
    if isinstance(holder, dict) and draw(st.integers(0, 4)) == 4:
        holder[str(draw(JUNK))] = holder.pop(key)
    else:
        holder[key] = draw(JUNK)
    return json.dumps(document)


@st.composite
def spoilt_command(draw):
    command = f"""curl -X PUT '{URL}/a/{{id}}?q=1' -u ann:abcdef -H 'X-A: $B' --json '{{"a": [1]}}'"""
    at = draw(st.integers(4, len(command)))
    return command[:at] + str(draw(JUNK)) + command[at + draw(st.integers(0, 5)) :]


def check_import(team, source):
    reply = team.owner.api.post("/imports", json={"source": source})
    assert reply.status_code in (201, 422), reply.text
    answer = reply.json()
    assert all(entry["reason"] for entry in answer["skipped"]) if reply.ok else answer["error"]["message"]
    return answer


@pytest.mark.parametrize(
    "sources",
    [spoilt(OPENAPI), spoilt(SWAGGER), spoilt(DEFINITIONS), spoilt_command()],
    ids=["openapi", "swagger", "definitions", "curl"],
)
def test_spoilt_source_is_imported_or_refused_with_a_reason(team, sources):
    @settings(max_examples=40)
    @given(sources)
    def check(source):
        check_import(team, source)

    check()


def test_spoilt_list_from_an_mcp_server_is_imported_or_refused_with_a_reason(team, upstream):
    def offer(listing):
        results = {"initialize": {"protocolVersion": "2025-06-18", "capabilities": {}}, "tools/list": listing}

        def answer(request):
            message = {"jsonrpc": "2.0", "id": request.json.get("id")}
            if request.json["method"] in results:
                return message | {"result": results[request.json["method"]]}
            return message | {"error": {"code": -32601, "message": "No such method."}}

        upstream.handle(answer)
        return check_import(team, f"{upstream.url}/mcp")

    @settings(max_examples=40)
    @given(spoilt(MCP_LISTING))
    def check(listing):
        offer(json.loads(listing))

    assert offer(MCP_LISTING)["created"] == ["count"]
    check()
