"""The least that serves the same tool: no policy and no record. It runs in FastMCP's own environment."""

import os
from urllib.parse import quote

import httpx2
from fastmcp import FastMCP
from fastmcp.server.auth.providers.jwt import StaticTokenVerifier
from starlette.responses import PlainTextResponse

server = FastMCP(
    "stocks", auth=StaticTokenVerifier({os.environ["TOKEN"]: {"client_id": "analyst", "scopes": []}})
)
quotes = httpx2.AsyncClient(
    base_url=os.environ["UPSTREAM"],
    headers={"Authorization": f"Bearer {os.environ['STOCK_API_KEY']}"},
    limits=httpx2.Limits(max_connections=200, max_keepalive_connections=100),
    timeout=30,
    trust_env=False,
)


@server.tool(output_schema=None)
async def get_stock_price(symbol: str) -> str:
    """Get a stock price"""
    return (await quotes.get(f"/v1/quote/{quote(symbol, safe='')}")).raise_for_status().text


@server.custom_route("/health", methods=["GET"])
async def health(request):
    return PlainTextResponse("ok")


app = server.http_app(path="/mcp", stateless_http=True, json_response=True)
