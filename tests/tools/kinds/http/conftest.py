from itertools import count

import pytest


@pytest.fixture
def tool(team, upstream):
    """Makes an HTTP tool on the upstream, and returns a function that runs it."""
    numbers = count()

    def make(path="/", parameters=None, *, fields=None, **config):
        name = f"tool_{next(numbers)}"
        schemas = {key: {"type": s} if isinstance(s, str) else s for key, s in (parameters or {}).items()}
        url = upstream.url + path if path.startswith("/") else path
        definition = {
            "kind": "http",
            "config": {"url": url, **config},
            "input_schema": {"properties": schemas},
        }
        team.add_tool(name=name, **definition | (fields or {}))

        def run(arguments=None, **body):
            return team.run(name, arguments, **body)

        run.name = name
        return run

    return make
