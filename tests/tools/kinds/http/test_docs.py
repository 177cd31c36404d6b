import json
import re

from tests.support import ROOT
from tests.support.mcp_server import serve_mcp
from tests.tools.kinds.test_mcp import shop


def examples(page, url):
    text = (ROOT / "docs" / page).read_text().replace("https://api.example.com", url)
    return [json.loads(block) for block in re.findall(r"```json\n(.*?)```", text, re.DOTALL)]


def test_http_example(team, upstream):
    [definition] = examples("tools/http.md", upstream.url)
    team.add_tool(**definition)
    team.set_secret("STOCK_API_KEY", "stock-key")
    upstream.reply({"last": 410.5, "change": -1.2, "history": []})
    assert team.run("get_stock_price", {"symbol": "BRK/B", "currency": "EUR"})["result"] == {
        "price": 410.5,
        "change": -1.2,
    }
    assert upstream.requests[0].target == "/v1/quote/BRK%2FB?currency=EUR"


def test_webhook_examples(team, upstream):
    team.set_secret("LTV_SIGNING_SECRET", "signing-key")
    team.set_secret("CHURN_TOKEN", "churn-token")
    upstream.reply({"value": 120})
    for definition in examples("tools/webhook.md", upstream.url):
        assert team.run(team.add_tool(**definition)["name"], {"customer_id": "c1"})["result"] == {
            "value": 120
        }
    assert [request.json for request in upstream.requests] == [{"customer_id": "c1"}] * 2


def test_mcp_example(team):
    team.set_secret("MATH_TOKEN", "math-token")
    with serve_mcp(shop(), token="math-token") as running:
        team.add_tool(**examples("tools/mcp.md", running.url.removesuffix("/mcp"))[0])
        assert team.run("add", {"a": 2, "b": 3})["result"] == {"result": 5}


def test_import_example(team, upstream):
    request, reply = examples("import.md", upstream.url)
    assert team.owner.api.ok("POST", "/imports", request) == reply
