import json

import pytest

from tools.importers.definitions import read_definitions
from tools.schemas.checking import check_input_schema

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
FUNCTION = {"name": "weather", "description": "The weather."}


@pytest.mark.parametrize(
    "document",
    [
        {"type": "function", "function": FUNCTION | {"parameters": SCHEMA, "strict": True}},
        [FUNCTION | {"type": "function", "parameters": SCHEMA}],
        {"toolConfig": {"tools": [{"toolSpec": FUNCTION | {"inputSchema": {"json": SCHEMA}}}]}},
        FUNCTION | {"parameters": {"city": {"type": "str", "required": False}}},
        {"tools": [FUNCTION | {"input_schema": SCHEMA}]},
        {"jsonrpc": "2.0", "result": {"tools": [FUNCTION | {"inputSchema": SCHEMA}]}},
        {
            "functionDeclarations": [
                FUNCTION | {"parameters": {"type": "OBJECT", "properties": {"city": {"type": "STRING"}}}}
            ]
        },
    ],
)
def test_each_providers_function_gives_the_same_fields(document):
    [candidate] = read_definitions(document).candidates
    assert (candidate.fields, candidate.needs_endpoint) == (FUNCTION | {"input_schema": SCHEMA}, True)


def test_python_types_and_dotted_names_are_translated():
    fields = {
        "type": {"type": "float"},
        "at": {"type": "tuple", "items": {"type": "int"}},
        "x": {"type": "any"},
    }
    [candidate] = read_definitions(
        {"name": "uber.ride", "parameters": {"type": "dict", "properties": fields}}
    ).candidates
    fields = {"type": {"type": "number"}, "at": {"type": "array", "items": {"type": "integer"}}, "x": {}}
    assert candidate.fields == {"name": "uber_ride", "input_schema": {"type": "object", "properties": fields}}


def test_own_and_endpoint_definitions_are_created_and_functions_explained(team, upstream, bring):
    own = {"name": "own", "kind": "http", "config": {"url": upstream.url}}
    hook = {"name": "hook", "endpoint": upstream.url, "parameters": SCHEMA}
    faulty, taken = own | {"name": "faulty", "config": {}}, own | {"name": "calculator"}
    outcome = bring("\n".join(map(json.dumps, [own, hook, FUNCTION, faulty, taken])))
    assert outcome["created"] == ["own", "hook"]
    for entry, cause in zip(outcome["skipped"], ["wizard", "config.url", "already exists"], strict=True):
        assert cause in entry["reason"]
    assert team.run("hook", {"city": "Oslo"})["status"] == "success"
    assert bring(f"name: own\ndescription: New\nkind: http\nconfig:\n  url: {upstream.url}")["updated"] == [
        "own"
    ]


def test_public_function_definitions_become_valid_schemas(corpus):
    lines = (corpus / "bfcl/functions.jsonl").read_text().splitlines()
    candidates = read_definitions([json.loads(line) for line in lines]).candidates
    assert len(candidates) == len(lines)
    for candidate in candidates:
        check_input_schema(candidate.fields["input_schema"])
