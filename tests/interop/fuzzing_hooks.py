"""Loaded by schemathesis, in its own environment."""

import json
import os
import random

import schemathesis

EXISTING = json.loads(os.environ["EXISTING"])  # By the start of a path: what its parameter can name.
chance = random.Random(0)


def offline(value):
    """Without any address, or the one built-in that needs none, Hive has nowhere to connect to."""
    if isinstance(value, dict):
        return {key: offline(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(offline, value))
    return value.replace("://", ":").replace("web_search", "search") if isinstance(value, str) else value


@schemathesis.hook
def before_call(context, case, kwargs):
    case.body, case.path_parameters = offline(case.body), offline(case.path_parameters)
    start, _, rest = case.path.partition("/{")
    # A random name gets no further than a 404.
    if start in EXISTING and case.method != "DELETE" and chance.random() < 0.8:
        case.path_parameters[rest.partition("}")[0]] = EXISTING[start]
    if isinstance(case.body, dict) and chance.random() < 0.8:
        if "tool" in case.body:
            case.body["tool"] = EXISTING["/api/v1/tools"]
        if case.path == "/api/v1/tools":
            case.body |= {
                "name": f"t{chance.getrandbits(40)}",
                "kind": "javascript",
                "config": {"code": "() => 1"},
            }
