import json
import re

from tests.support import ROOT
from tests.support.databases import only
from tests.tools.builtins.test_web_search import PLAIN
from tools.builtins.search_settings import choose_search


def follow(team, page):
    """Saves each definition on a page, makes each call, and compares it with the block after it."""
    blocks = iter(map(json.loads, re.findall(r"```json\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)))
    calls = 0
    for block in blocks:
        if "kind" in block:
            team.add_tool(**block)
            continue
        result = team.run(block["tool"], block["arguments"])["result"]
        result.pop("url", None)
        assert result == next(blocks)
        calls += 1
    return calls


def test_the_examples_of_builtins(team, upstream):
    upstream.reply(json=PLAIN)
    choose_search("searxng", url=upstream.url, by=team.owner.membership)
    assert follow(team, "docs/tools/builtins.md") >= 5


@only("postgres", "mysql")
def test_the_examples_of_database_tools(team, shop):
    assert follow(team, "docs/tools/database.md") == 2
