import json
import re

from tests.support import ROOT


def add_examples(team, page):
    text = (ROOT / "docs/tools" / page).read_text()
    return [team.add_tool(**json.loads(block)) for block in re.findall(r"```json\n(.*?)```", text, re.DOTALL)]


def test_the_javascript_examples_run(team, upstream):
    team.set_secret("WEATHER_API_KEY", "key-0123456789")
    upstream.handle(lambda request: {"temperature": {"Oslo": 3, "Lima": 24}[request.query["q"][0]]})
    add_examples(team, "javascript.md")
    agent = team.add_agent(["warmest_city"], params={"weather_url": upstream.url})

    execution = agent.call("warmest_city", {"cities": ["Oslo", "Lima"]}).json()

    assert execution["result"] == {"city": "Lima", "temperature": 24}
    assert upstream.requests[0].headers["Authorization"] == "Bearer key-0123456789"


def test_the_python_example_runs(team):
    [tool] = add_examples(team, "python.md")
    assert team.run(tool["name"], {"values": [1, 2, 6]})["result"] == {"mean": 3, "median": 2}
