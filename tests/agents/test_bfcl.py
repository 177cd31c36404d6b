"""The Berkeley Function Calling Leaderboard's definitions, and the calls that it counts as right."""

import json
import re

from tests.support.calls import hook
from tests.support.provider_types import check_results, check_tools, declarations, outputs
from tests.support.providers import TURNS
from tools.schemas.publishing import portable

TYPES = {"dict": "object", "float": "number", "tuple": "array"}


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def as_json_schema(schema):
    mapped = schema | {"type": TYPES.get(schema["type"], schema["type"])}
    if "properties" in schema:
        mapped["properties"] = {
            name_of(key): as_json_schema(part) for key, part in schema["properties"].items()
        }
    if "required" in schema:
        mapped["required"] = list(map(name_of, schema["required"]))
    if "items" in schema:
        mapped["items"] = as_json_schema(schema["items"])
    return {key: value for key, value in mapped.items() if (key, value) != ("type", "any")}


def name_of(text):
    return re.sub(r"\W", "_", text, flags=re.ASCII)


def first_choice(value):
    """Each field lists the values that are right, with "" where it may be left out."""
    if isinstance(value, dict):
        return {
            name_of(key): each and first_choice(each[0]) for key, each in value.items() if each[:1] != [""]
        }
    return list(map(first_choice, value)) if isinstance(value, list) else value


def is_intact(sent, arrived, schema):
    """All that was sent arrived, and whatever else did is a default."""
    if isinstance(sent, list):
        return all(is_intact(*pair, schema.get("items", {})) for pair in zip(sent, arrived, strict=True))
    if not isinstance(sent, dict):
        return json.dumps(sent) == json.dumps(arrived)
    parts = schema.get("properties", {})
    given = {key: value for key, value in sent.items() if value is not None}
    return all(is_intact(value, arrived[key], parts.get(key, {})) for key, value in given.items()) and all(
        value == parts[key].get("default") for key, value in arrived.items() if key not in given
    )


def test_definitions_come_out_in_every_format_and_their_calls_arrive_intact(team, upstream, corpus):
    upstream.handle(lambda request: request.json)
    truths = {row["id"]: row["ground_truth"] for row in rows(corpus / "bfcl/calls.jsonl")}
    tools, calls = {}, []
    for at, row in enumerate(rows(corpus / "bfcl/functions.jsonl")):
        names = {function["name"]: f"t{at}_{name_of(function['name'])}"[:64] for function in row["function"]}
        for function in row["function"]:
            name, schema = names[function["name"]], as_json_schema(function["parameters"])
            tools[name] = team.add_tool(**hook(upstream, name, schema, description=function["description"]))
        calls += [
            (names[name], first_choice(given)) for call in truths[row["id"]] for name, given in call.items()
        ]
    agent = team.add_agent(tools)
    for format, make_turn in TURNS.items():
        listing = agent.api.ok("GET", f"/agent/tools?format={format}")["tools"]
        check_tools(format, listing)
        assert {name: rest for name, *rest in declarations(listing)} == {
            name: [tool["description"], portable(tool["input_schema"])] for name, tool in tools.items()
        }
        spoiled = []
        for turn in (calls[start : start + 32] for start in range(0, len(calls), 32)):
            messages = agent.api.ok(
                "POST", f"/agent/tool-calls?format={format}", {"message": make_turn(*turn)}
            )["messages"]
            check_results(format, messages)
            for (name, sent), (_, text) in zip(turn, outputs(messages), strict=True):
                if not (
                    text.startswith("{") and is_intact(sent, json.loads(text), tools[name]["input_schema"])
                ):
                    spoiled.append((name, sent, text))
        assert spoiled == []
    assert len(upstream.requests) == len(calls) * len(TURNS) > 0
