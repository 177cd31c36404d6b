import pytest

from tests.support.upstream import Reply

HTMX = {"HX-Request": "true"}
SYMBOL = {"type": "object", "properties": {"symbol": {"type": "string"}}, "required": ["symbol"]}


@pytest.fixture
def stock(team, upstream):
    """A tool named `stock`, over a service that knows every symbol but INVALID."""

    @upstream.handle
    def quote(request):
        symbol = request.path.rpartition("/")[2]
        return (
            Reply({"error": "unknown_symbol"}, status=404)
            if symbol == "INVALID"
            else {"symbol": symbol, "price": 5}
        )

    config = {"method": "GET", "url": upstream.url + "/quote/{{symbol}}"}
    return team.add_tool(
        name="stock", description="A quote.", kind="http", config=config, input_schema=SYMBOL
    )
