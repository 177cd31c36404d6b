import pytest

from tests.support.models import ScriptedModel

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}


@pytest.fixture
def model(team):
    with ScriptedModel() as running:
        running.provide(team)
        yield running


@pytest.fixture
def weather(team, upstream):
    upstream.handle(lambda request: {"sky": f"clear over {request.json['city']}"})
    team.add_tool(
        name="weather", description="The sky over\na city.", endpoint=upstream.url, input_schema=CITY
    )
    return upstream
