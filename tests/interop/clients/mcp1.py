"""Lists and calls with version 1 of the Python client, and prints what it saw. Arguments: URL KEY."""

import asyncio
import json
import sys

import httpx
from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client


async def main(url, key):
    progress = []

    async def note(value, *_):
        progress.append(value)

    async with (
        httpx.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=60, trust_env=False) as http,
        streamable_http_client(url, http_client=http) as (read, write, _),
        ClientSession(read, write) as session,
    ):
        revision = (await session.initialize()).protocolVersion
        results = {}
        for tool in (await session.list_tools()).tools:
            result = await session.call_tool(tool.name, progress_callback=note)
            results[tool.name] = result.model_dump(mode="json", exclude_none=True)
    print(json.dumps({"revision": revision, "results": results, "progress": progress}))


asyncio.run(main(*sys.argv[1:]))
