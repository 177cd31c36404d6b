"""The sample service. It keeps nothing, and the same question always gets the same figures."""

import re
from collections.abc import Callable
from http import HTTPStatus
from random import Random
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

from hive.common import jsontext
from hive.common.jsontext import JSONObject
from tools.outbound.messages import Reply, Request
from tools.outbound.urls import parse_url
from tools.samples import shop

LABEL = "Made-up figures from Hive's sample service."
PAGE_SIZE = 50


class Refusal(Exception):
    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


def quote(given: JSONObject) -> JSONObject:
    symbol = given["symbol"].upper()
    chance = Random(f"quote {symbol}")
    return {
        "symbol": symbol,
        "price": round(chance.uniform(20, 400), 2),
        "change": round(chance.uniform(-4, 4), 2),
        "volume": chance.randint(100_000, 9_000_000),
    }


def financials(given: JSONObject) -> JSONObject:
    chance = Random(f"financials {given['symbol'].upper()}")
    return {
        "revenue_millions": chance.randint(200, 9000),
        "earnings_per_share": round(chance.uniform(1, 12), 2),
    }


def ratings(given: JSONObject) -> JSONObject:
    chance = Random(f"ratings {given['symbol'].upper()}")
    return {rating: chance.randint(1, 15) for rating in ("buy", "hold", "sell")}


def weather(given: JSONObject) -> JSONObject:
    if not (location := given.get("q", "").strip()):
        raise Refusal(HTTPStatus.BAD_REQUEST, "Name a place in q.")
    chance = Random(f"weather {location.lower()}")
    return {
        "location": location,
        "celsius": chance.randint(2, 30),
        "conditions": chance.choice(["clear", "cloudy", "light rain", "windy"]),
        "humidity": chance.randint(30, 95),
    }


def lifetime_value(given: JSONObject) -> JSONObject:
    totals = [order["total"] for order in shop.orders() if order["customer_id"] == given.get("customer_id")]
    if not totals:
        raise Refusal(HTTPStatus.NOT_FOUND, f"Send a customer_id from 1 to {len(shop.CUSTOMERS)}.")
    years = given.get("years", 3)
    if not isinstance(years, int) or not 1 <= years <= 10:
        raise Refusal(HTTPStatus.BAD_REQUEST, "Send years from 1 to 10.")
    return {
        "customer_id": given["customer_id"],
        "orders_a_year": len(totals),
        "lifetime_value": sum(totals) * years,
    }


def orders(given: JSONObject) -> JSONObject:
    if not re.fullmatch("[1-9][0-9]{0,5}", page := given.get("page", "1")):
        raise Refusal(HTTPStatus.BAD_REQUEST, "Pages are numbered from 1.")
    start, everything = (int(page) - 1) * PAGE_SIZE, shop.orders()
    return {"rows": everything[start : start + PAGE_SIZE], "pages": -(-len(everything) // PAGE_SIZE)}


class Route(NamedTuple):
    method: str
    path: str
    handle: Callable[[JSONObject], JSONObject]


ROUTES = [
    Route("GET", "/v1/quote/{symbol}", quote),
    Route("GET", "/v1/financials/{symbol}", financials),
    Route("GET", "/v1/ratings/{symbol}", ratings),
    Route("GET", "/v1/weather", weather),
    Route("GET", "/v1/orders", orders),
    Route("POST", "/v1/lifetime-value", lifetime_value),
]


def answer(request: Request) -> Reply:
    try:
        status, body = HTTPStatus.OK, _route(request)
    except Refusal as refusal:
        status, body = refusal.status, {"error": str(refusal)}
    content = jsontext.dumps(body | {"sample": LABEL}).encode()
    return Reply(status.value, status.phrase, {"content-type": "application/json"}, content, request.url)


def _route(request: Request) -> JSONObject:
    path, _, query = parse_url(request.url).path.partition("?")
    for route in ROUTES:
        found = re.fullmatch(route.path.format(symbol="(?P<symbol>[^/]+)"), path)
        if found and route.method == request.method:
            given = _body(request) if route.method == "POST" else dict(parse_qsl(query))
            return route.handle(given | {name: unquote(value) for name, value in found.groupdict().items()})
    offered = ", ".join(f"{route.method} {route.path}" for route in ROUTES)
    raise Refusal(HTTPStatus.NOT_FOUND, f"The sample service has only {offered}.")


def _body(request: Request) -> JSONObject:
    try:
        body = jsontext.loads(request.body or b"")
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise Refusal(HTTPStatus.BAD_REQUEST, "Send a JSON object.")
    return body
