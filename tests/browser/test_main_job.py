import asyncio
import re
from concurrent.futures import ThreadPoolExecutor

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import expect

from tests.support.upstream import Reply

API_KEY = "stock-key-123456"


async def list_and_call(url, key):
    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=60, trust_env=False)
    async with http, Client(streamable_http_client(url, http_client=http)) as hive:
        return (await hive.list_tools()).tools, await hive.call_tool("get_stock_price", {"symbol": "MSFT"})


def test_a_tool_is_created_tested_given_to_an_agent_and_called_over_mcp(page, team, upstream):
    @upstream.handle
    def quote(request):
        if request.headers["Authorization"] != f"Bearer {API_KEY}":
            return Reply({"error": "bad_key"}, status=401)
        return {"symbol": request.path.removeprefix("/v1/quote/"), "price": 189.5}

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    page.goto("/tools")
    page.get_by_role("link", name="Create Tool").click()
    page.get_by_label("Name", exact=True).fill("get_stock_price")
    page.get_by_label("Display name").fill("Stock Price Lookup")
    page.get_by_label("Description").fill("Latest price, change and volume for one ticker.")
    press("Continue")

    press("Add parameter")
    page.get_by_label("Name", exact=True).fill("symbol")
    page.get_by_label("Required").check()
    expect(page.locator("#schema-preview")).to_contain_text('"required"')
    press("Continue")

    page.get_by_label("URL", exact=True).fill(upstream.url + "/v1/quote/{{symbol}}")
    page.get_by_label("Header name").fill("Authorization")
    page.get_by_label("Header value").fill("Bearer {{STOCK_API_KEY}}")
    press("Set STOCK_API_KEY")
    page.get_by_label("Value", exact=True).fill(API_KEY)
    press("Save secret")
    expect(page.get_by_text("STOCK_API_KEY is saved")).to_be_visible()
    press("Continue")

    page.get_by_label("symbol").fill("AAPL")
    press("Run Test")
    result = page.get_by_role("region", name="Result")
    expect(result).to_contain_text(re.compile(r"Succeeded\s+[\d,]+ ms"))
    expect(result).to_contain_text('"price": 189.5')
    expect(result).to_contain_text("Bearer [redacted]")
    assert API_KEY not in page.content()
    press("Save tool")
    expect(page.get_by_text("Created get_stock_price")).to_be_visible()

    page.get_by_role("link", name="Agents").first.click()
    page.get_by_role("link", name="Create Agent").click()
    page.get_by_label("Name").fill("Data Analyst")
    page.get_by_label("get_stock_price").check()
    press("Create Agent")
    page.get_by_role("link", name="Connect", exact=True).click()
    press("Create key")
    key = page.locator("#shown-once code").inner_text()

    with ThreadPoolExecutor() as pool:  # Playwright's event loop runs in this thread.
        tools, called = pool.submit(asyncio.run, list_and_call(f"{team.url}/mcp", key)).result()
    assert [(tool.name, tool.input_schema["required"]) for tool in tools] == [("get_stock_price", ["symbol"])]
    assert called.content[0].text == '{"symbol":"MSFT","price":189.5}'

    page.get_by_role("link", name="Overview").click()
    figures = page.get_by_role("row").filter(has_text="get_stock_price")
    expect(figures).to_contain_text("100%", timeout=30_000)
    expect(figures.get_by_role("cell", name="1", exact=True)).to_be_visible()  # The test run is not counted.
