from itertools import count

import pytest

ANY_ARGUMENTS = {"type": "object", "additionalProperties": True}


@pytest.fixture
def add_code(team):
    """Saves a code tool that takes any arguments, and returns its name."""
    numbers = count(1)

    def add(kind, code, *, name=None, timeout=30, parameters=(), **config):
        return team.add_tool(
            name=name or f"tool_{next(numbers)}",
            description="A test.",
            kind=kind,
            config={"code": code, **config},
            input_schema=ANY_ARGUMENTS | {"properties": {name: {} for name in parameters}},
            timeout_seconds=timeout,
        )["name"]

    return add


@pytest.fixture
def javascript(team, add_code):
    return lambda code, arguments=None, **options: team.run(
        add_code("javascript", code, **options), arguments
    )


@pytest.fixture
def python(team, add_code):
    return lambda code, arguments=None, **options: team.run(add_code("python", code, **options), arguments)
