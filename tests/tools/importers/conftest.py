import json

import pytest


@pytest.fixture
def bring(team):
    """Imports text or a document through the API, and returns the outcome."""

    def run(source, by=None, **body):
        text = source if isinstance(source, str) else json.dumps(source)
        return (by or team.owner).api.ok("POST", "/imports", {"source": text, **body})

    return run


@pytest.fixture
def refusal(team):
    """The error of an import that is refused as a whole."""

    def run(source, **body):
        text = source if isinstance(source, str) else json.dumps(source)
        reply = team.owner.api.post("/imports", json={"source": text, **body})
        assert reply.status_code in (413, 422), reply.text
        return reply.json()["error"]

    return run


@pytest.fixture
def saved(team):
    return lambda name: team.owner.api.ok("GET", f"/tools/{name}")
