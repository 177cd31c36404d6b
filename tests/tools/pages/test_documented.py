import json
import re
from pathlib import Path

from tests.support.upstream import Reply

PAGE = Path(__file__).parents[3].joinpath("docs/tools.md").read_text(encoding="utf-8")


def test_the_documented_tool_passes_its_cases_and_check_tools_fails_once_it_breaks(server, team, upstream):
    tool, cases = re.findall(
        r"```json\n(.*?)```", PAGE.replace("https://api.example.com", upstream.url), re.DOTALL
    )
    upstream.handle(lambda request: Reply({"price": 5}, status=200 if request.path.endswith("AAPL") else 404))
    team.set_secret("STOCK_API_KEY", "stock-key-123456")
    team.add_tool(**json.loads(tool))
    for case in json.loads(cases):
        team.owner.api.ok("POST", "/tools/get_stock_price/cases", case)
    printed = server.manage("check_tools", "--workspace", team.slug).stdout
    assert f"$ python manage.py check_tools\n{printed}```" in PAGE

    upstream.reply({"price": 0})
    failed = server.manage("check_tools", "get_stock_price", "--workspace", team.slug, check=False)
    assert failed.returncode == 1 and "FAIL  get_stock_price: Apple" in failed.stdout
