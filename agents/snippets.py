"""Ready-made code that connects something to an agent."""

import shlex
from pprint import pformat
from string import Template
from typing import NamedTuple

from hive.common import jsontext
from hive.common.jsontext import JSONObject

REST, CLIENTS, PROVIDERS, FRAMEWORKS = "REST", "MCP clients", "Model providers", "Frameworks"
OPENAI_MODEL, ANTHROPIC_MODEL, GEMINI_MODEL = "gpt-5.5", "claude-sonnet-5", "gemini-flash-latest"


class Snippet(NamedTuple):
    group: str
    key: str
    title: str
    language: str
    code: str


_PYTHON = """\
import requests

call = {"tool": $tool, "arguments": $arguments}
reply = requests.post($calls_url, headers=$headers, json=call)
print(reply.json())"""

_MCP_PYTHON = """\
# pip install mcp
import asyncio

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

async def main():
    http = httpx2.AsyncClient(headers=$headers, timeout=120)
    async with http, Client(streamable_http_client($mcp_url, http_client=http)) as hive:
        print([tool.name for tool in (await hive.list_tools()).tools])
        print((await hive.call_tool($tool, $arguments)).content)

asyncio.run(main())"""

_OPENAI = """\
# pip install openai requests
import openai, requests

hive, headers = $agent_url, $headers
tools = requests.get(f"{hive}/tools?format=openai", headers=headers).json()["tools"]
client, messages = openai.OpenAI(), [{"role": "user", "content": $prompt}]
for _ in range(10):
    turn = client.chat.completions.create(model=$openai_model, messages=messages, tools=tools).choices[0].message
    if not turn.tool_calls:
        break
    answer = requests.post(f"{hive}/tool-calls?format=openai", headers=headers, json={"message": turn.to_dict()})
    messages += [turn, *answer.json()["messages"]]
print(turn.content)"""

_RESPONSES = """\
# pip install openai requests
import openai, requests

hive, headers = $agent_url, $headers
tools = requests.get(f"{hive}/tools?format=openai-responses", headers=headers).json()["tools"]
client, items = openai.OpenAI(), [{"role": "user", "content": $prompt}]
for _ in range(10):
    turn = client.responses.create(model=$openai_model, input=items, tools=tools)
    answer = requests.post(f"{hive}/tool-calls?format=openai-responses", headers=headers, json={"message": turn.to_dict()})
    if not (results := answer.json()["messages"]):
        break
    items += [*turn.output, *results]
print(turn.output_text)"""

_ANTHROPIC = """\
# pip install anthropic requests
import anthropic, requests

hive, headers = $agent_url, $headers
tools = requests.get(f"{hive}/tools?format=anthropic", headers=headers).json()["tools"]
client, messages = anthropic.Anthropic(), [{"role": "user", "content": $prompt}]
for _ in range(10):
    turn = client.messages.create(model=$anthropic_model, max_tokens=4096, messages=messages, tools=tools)
    if turn.stop_reason != "tool_use":
        break
    answer = requests.post(f"{hive}/tool-calls?format=anthropic", headers=headers, json={"message": turn.to_dict()})
    messages += [{"role": "assistant", "content": turn.content}, *answer.json()["messages"]]
print("".join(block.text for block in turn.content if block.type == "text"))"""

_GEMINI = """\
# pip install google-genai requests
import requests
from google import genai

hive, headers = $agent_url, $headers
tools = requests.get(f"{hive}/tools?format=gemini", headers=headers).json()["tools"]
client, contents = genai.Client(), [{"role": "user", "parts": [{"text": $prompt}]}]
for _ in range(10):
    turn = client.models.generate_content(model=$gemini_model, contents=contents, config={"tools": tools})
    if not turn.function_calls:
        break
    answer = requests.post(f"{hive}/tool-calls?format=gemini", headers=headers, json={"message": turn.to_json_dict()})
    contents += [turn.candidates[0].content, *answer.json()["messages"]]
print(turn.text)"""

_OPENAI_AGENTS = """\
# pip install openai-agents
import asyncio

from agents import Agent, Runner
from agents.mcp import MCPServerStreamableHttp

async def main():
    params = {"url": $mcp_url, "headers": $headers}
    async with MCPServerStreamableHttp(params, client_session_timeout_seconds=120) as hive:
        agent = Agent(name="Assistant", model=$openai_model, mcp_servers=[hive])
        print((await Runner.run(agent, $prompt)).final_output)

asyncio.run(main())"""

_LANGCHAIN = """\
# pip install langchain langchain-openai langchain-mcp-adapters
import asyncio

from langchain.agents import create_agent
from langchain_mcp_adapters.client import MultiServerMCPClient

async def main():
    hive = {"transport": "streamable_http", "url": $mcp_url, "headers": $headers}
    agent = create_agent($prefixed_model, await MultiServerMCPClient({"hive": hive}).get_tools())
    state = await agent.ainvoke({"messages": [{"role": "user", "content": $prompt}]})
    print(state["messages"][-1].text)

asyncio.run(main())"""

_PYDANTIC_AI = """\
# pip install "pydantic-ai-slim[mcp,openai]"
from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset

hive = MCPToolset($mcp_url, headers=$headers)
agent = Agent($prefixed_model, toolsets=[hive])
print(agent.run_sync($prompt).output)"""


def snippets_for(url: str, key: str, example_tool: str, example_arguments: JSONObject) -> list[Snippet]:
    """`url` is Hive's own address. Every value is written as a literal of the snippet's language."""
    url, tool, bearer = url.rstrip("/"), example_tool or "TOOL_NAME", f"Bearer {key}"
    mcp_url, calls_url, headers = f"{url}/mcp", f"{url}/api/v1/agent/calls", {"Authorization": bearer}
    values = {
        "mcp_url": mcp_url,
        "calls_url": calls_url,
        "agent_url": f"{url}/api/v1/agent",
        "headers": headers,
        "tool": tool,
        "arguments": example_arguments,
        "prompt": f"Try {tool}, and tell me what it returns.",
        "openai_model": OPENAI_MODEL,
        "prefixed_model": f"openai:{OPENAI_MODEL}",
        "anthropic_model": ANTHROPIC_MODEL,
        "gemini_model": GEMINI_MODEL,
    }
    literals = {name: pformat(value, width=10**9, sort_dicts=False) for name, value in values.items()}

    def python(group: str, name: str, title: str, template: str) -> Snippet:
        return Snippet(group, name, title, "python", Template(template).substitute(literals))

    header = f"Authorization: {bearer}"
    curl = _command(
        ["curl", calls_url],
        ["-H", header],
        ["-H", "Content-Type: application/json"],
        ["-d", jsontext.dumps({"tool": tool, "arguments": example_arguments})],
    )
    claude = _command(["claude", "mcp", "add", "--transport", "http", "hive", mcp_url], ["--header", header])
    cursor = jsontext.pretty({"mcpServers": {"hive": {"url": mcp_url, "headers": headers}}})
    vscode = jsontext.pretty({"servers": {"hive": {"type": "http", "url": mcp_url, "headers": headers}}})
    return [
        Snippet(REST, "curl", "curl", "shell", curl),
        python(REST, "python", "Python", _PYTHON),
        Snippet(CLIENTS, "claude-code", "Claude Code", "shell", claude),
        Snippet(CLIENTS, "cursor", "Cursor (.cursor/mcp.json)", "json", cursor),
        Snippet(CLIENTS, "vscode", "VS Code (.vscode/mcp.json)", "json", vscode),
        python(CLIENTS, "mcp-python", "MCP Python client", _MCP_PYTHON),
        python(PROVIDERS, "openai", "OpenAI Chat Completions", _OPENAI),
        python(PROVIDERS, "openai-responses", "OpenAI Responses", _RESPONSES),
        python(PROVIDERS, "anthropic", "Anthropic", _ANTHROPIC),
        python(PROVIDERS, "gemini", "Gemini", _GEMINI),
        python(FRAMEWORKS, "openai-agents", "OpenAI Agents SDK", _OPENAI_AGENTS),
        python(FRAMEWORKS, "langchain", "LangChain", _LANGCHAIN),
        python(FRAMEWORKS, "pydantic-ai", "Pydantic AI", _PYDANTIC_AI),
    ]


def _command(*lines: list[str]) -> str:
    return " \\\n  ".join(map(shlex.join, lines))
