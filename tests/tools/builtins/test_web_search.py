import pytest

from tools.builtins.search_settings import choose_search

FOUND = {"title": "Jars & lids", "url": "https://example.com/jars", "snippet": "Honey jars in three sizes."}
PLAIN = {
    "results": [{"title": FOUND["title"], "url": FOUND["url"], "content": FOUND["snippet"], "score": 1}] * 3
}
BRAVE_RESULT = {"title": "Jars &amp; lids", "description": "Honey <strong>jars</strong> in three sizes."}
BRAVE = {"type": "search", "web": {"results": [BRAVE_RESULT | {"url": FOUND["url"]}]}}
KEY = "search-key-1234"


def search(team):
    return team.run("web_search", {"query": "jars & lids", "count": 1})


def choose(team, provider, **fields):
    return team.admin.pages.post("/settings/search", {"provider": provider, **fields})


def test_until_one_is_chosen_it_says_how(team):
    assert "Settings → Web search" in search(team)["error"]["message"]


def test_searxng(team, upstream):
    upstream.reply(json=PLAIN)
    choose(team, "searxng", url=f" {upstream.url}/search?q=pasted\n")
    assert search(team)["result"] == {"results": [FOUND]}
    assert upstream.requests[0].path == "/search"
    assert upstream.requests[0].query == {"q": ["jars & lids"], "format": ["json"]}
    upstream.reply(body="Forbidden", status=403)
    assert "search.formats" in search(team)["error"]["message"]
    upstream.reply(body="<html>")
    assert "check the address" in search(team)["error"]["message"]


def test_brave(team, upstream):
    upstream.reply(json=BRAVE)
    choose(team, "brave", gateway=upstream.url, key=KEY)
    execution = search(team)
    assert execution["result"] == {"results": [FOUND]}
    assert KEY not in str(execution)
    [request] = upstream.requests
    assert (request.path, request.headers["X-Subscription-Token"]) == ("/res/v1/web/search", KEY)
    upstream.reply(json={"type": "search"})
    assert search(team)["result"] == {"results": []}


def test_tavily_with_a_secret_that_is_already_set(team, upstream):
    upstream.reply(json=PLAIN)
    team.set_secret("MY_KEY", KEY)
    choose(team, "tavily", gateway=upstream.url, key_secret="MY_KEY")
    assert search(team)["result"] == {"results": [FOUND]}
    [request] = upstream.requests
    assert (request.method, request.headers["Authorization"]) == ("POST", f"Bearer {KEY}")
    assert request.json == {"query": "jars & lids", "max_results": 1}
    upstream.reply(json={"detail": {"error": "Too many requests"}}, status=429)
    assert search(team)["error"]["code"] == "upstream_error"


def test_the_key_goes_only_to_the_hosts_that_it_lists(team, upstream):
    team.set_secret("MY_KEY", KEY, hosts=["api.example.com"])
    choose_search("tavily", url=upstream.url, key_secret="MY_KEY", by=team.admin.membership)
    assert search(team)["error"]["code"] == "missing_secret"
    assert not upstream.requests


@pytest.mark.parametrize(
    ("fields", "advice"),
    [({"provider": "searxng"}, "address, such as"), ({"provider": "brave"}, "Paste the API key")],
)
def test_an_incomplete_choice_is_not_saved(team, fields, advice):
    assert advice in choose(team, **fields).text
    assert "no service yet" in search(team)["error"]["message"]


def test_only_an_admin_chooses(team):
    assert team.member.pages.post("/settings/search", {"provider": ""}).status_code == 403
