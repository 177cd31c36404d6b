"""How each search service is asked, and where its answer holds the results."""

import html
import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import urlencode

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from tools.kinds.base import SecretUse
from tools.models import SearchSettings
from tools.outbound.messages import Request
from tools.outbound.urls import parse_url

JSON_TYPE = "application/json"


class Provider(NamedTuple):
    label: str
    url: str  # Empty for one that a team hosts itself.
    request: Callable[[str, str, str, int], Request]  # From the address, key, query and count.
    results: Callable[[JSON], list[JSONObject]]


def _ask_searxng(url: str, key: str, query: str, count: int) -> Request:
    headers = {"Accept": JSON_TYPE} | ({"Authorization": f"Bearer {key}"} if key else {})
    return Request(
        "GET", f"{url}/search?{urlencode({'q': query, 'format': 'json'}, errors='replace')}", headers
    )


def _ask_brave(url: str, key: str, query: str, count: int) -> Request:
    parameters = urlencode({"q": query, "count": count}, errors="replace")
    headers = {"Accept": JSON_TYPE, "X-Subscription-Token": key}
    return Request("GET", f"{url}/res/v1/web/search?{parameters}", headers)


def _ask_tavily(url: str, key: str, query: str, count: int) -> Request:
    headers = {"Content-Type": JSON_TYPE, "Authorization": f"Bearer {key}"}
    return Request(
        "POST", f"{url}/search", headers, jsontext.dumps({"query": query, "max_results": count}).encode()
    )


def _plain_results(answer: JSON) -> list[JSONObject]:
    return [
        {"title": found.get("title") or "", "url": found["url"], "snippet": found.get("content") or ""}
        for found in answer["results"]
        if found.get("url")
    ]


def _brave_results(answer: JSON) -> list[JSONObject]:
    """Brave leaves out `web` when it finds nothing, and writes its text as HTML."""
    return [
        {"title": _text(found.get("title")), "url": found["url"], "snippet": _text(found.get("description"))}
        for found in (answer.get("web") or {"results": []})["results"]
    ]


def _text(markup: str | None) -> str:
    return html.unescape(re.sub(r"</?strong>", "", markup or ""))


PROVIDERS = {
    "searxng": Provider("SearXNG", "", _ask_searxng, _plain_results),
    "brave": Provider("Brave", "https://api.search.brave.com", _ask_brave, _brave_results),
    "tavily": Provider("Tavily", "https://api.tavily.com", _ask_tavily, _plain_results),
}


def address_of(chosen: SearchSettings) -> str:
    return chosen.url or PROVIDERS[chosen.provider].url


def key_use(chosen: SearchSettings) -> SecretUse:
    return SecretUse(chosen.key_secret, parse_url(address_of(chosen)).origin.authority)
