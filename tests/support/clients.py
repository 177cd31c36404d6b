"""Clients of Hive's REST API and MCP. They need no Django."""

import requests


class Api(requests.Session):
    def __init__(self, url, token):
        super().__init__()
        self.url, self.token = url, token
        self.trust_env = False
        self.headers["Authorization"] = f"Bearer {token}"
        self.mount("http://", requests.adapters.HTTPAdapter(pool_maxsize=256))

    def request(self, method, url, **options):
        options.setdefault("timeout", 100)
        return super().request(
            method, url if url.startswith("http") else f"{self.url}/api/v1{url}", **options
        )

    def ok(self, method, path, body=None, **options):
        response = self.request(method, path, json=body, **options)
        assert response.ok, response.text
        return response.json() if response.content else None

    def add_tool(self, **fields):
        return self.ok("POST", "/tools", fields)

    def add_agent(self, tools=(), **fields):
        entries = [{"tool_id": tool} if isinstance(tool, str) else tool for tool in tools]
        agent = self.ok("POST", "/agents", {"name": "Analyst", "tools": entries, **fields})
        return self.add_key(agent["id"])

    def add_key(self, agent_id, **fields):
        key = self.ok("POST", f"/agents/{agent_id}/keys", fields)
        return AgentClient(self.url, agent_id, key["id"], key["key"])


class AgentClient:
    def __init__(self, url, agent_id, key_id, key):
        self.url, self.id, self.key_id, self.key = url, agent_id, key_id, key
        self.api = Api(url, key)

    def through(self, url):
        return AgentClient(url, self.id, self.key_id, self.key)

    def call(self, tool, arguments=None, *, headers=None, **body):
        return self.api.post(
            "/agent/calls", json={"tool": tool, "arguments": arguments or {}, **body}, headers=headers
        )

    def outcome(self, execution_id):
        return self.api.ok("GET", f"/agent/calls/{execution_id}?wait=60")

    def mcp(self, method, params=None, *, headers=None, **options):
        """One request in an older revision, which needs no more than this."""
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
        headers = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-11-25"} | (
            headers or {}
        )
        return self.api.post(f"{self.url}/mcp", json=body, headers=headers, **options)
