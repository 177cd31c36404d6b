SYMBOL = {"type": "object", "properties": {"symbol": {"type": "string"}}, "required": ["symbol"]}


def test_smoke(team, upstream):
    team.set_secret("STOCK_API_KEY", "sk-live-123456")
    upstream.handle(lambda r: {"auth": r.headers["Authorization"]})
    team.add_tool(name="quote", kind="http", input_schema=SYMBOL, config={"method": "GET", "url": upstream.url + "/q/{{symbol}}", "headers": {"Authorization": "Bearer {{STOCK_API_KEY}}"}})
    print(team.run("quote", {"symbol": "A"}))
    agent = team.add_agent(["quote", "calculator"])
    print(agent.call("quote", {"symbol": "A"}).text)
    print(agent.call("quote", {"symbo": "A"}).text)
    print(agent.call("quot", {"symbo": "A"}).text)
    print(agent.mcp("tools/list").text)
    print(agent.mcp("tools/call", {"name": "quote", "arguments": {"symbol": "A"}}).text)
    print(team.owner.api.get("/openapi.json").text[:300], team.owner.api.get("/tools?tag=x&q=quo").text)
