from tests.tools.builtins.test_web_search import KEY, PLAIN, search
from tools.builtins.install import ensure_builtins
from tools.builtins.kind import NAMES
from tools.builtins.search_settings import choose_search
from tools.models import ToolVersion


def test_a_changed_builtin_gets_one_new_version_and_keeps_its_key(team, upstream):
    upstream.reply(json=PLAIN)
    choose_search("tavily", url=upstream.url, key=KEY, by=team.owner.membership)
    ToolVersion.objects.filter(workspace=team.workspace, name="web_search").update(description="As it was.")
    ensure_builtins(team.workspace.pk)
    ensure_builtins(team.workspace.pk)
    versions = {tool["name"]: tool["version"] for tool in team.owner.api.ok("GET", "/tools")["items"]}
    assert versions == dict.fromkeys(NAMES, 1) | {"web_search": 2}
    assert search(team)["status"] == "success"
