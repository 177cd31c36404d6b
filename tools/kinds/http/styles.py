"""How arrays and objects are written in a URL, header or form. The styles are OpenAPI's."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from tools.outbound.urls import encode
from tools.templating import ABSENT, as_text

DELIMITERS = {"spaceDelimited": "%20", "pipeDelimited": "%7C", "tabDelimited": "%09"}
STYLE_NAMES = ["form", "simple", "label", "matrix", "deepObject", "json", *DELIMITERS]


class Style(NamedTuple):
    # With no style, an array repeats its key and an object is written as JSON.
    style: str = ""
    explode: bool = True
    name: str = ""  # What the matrix style calls the value.


PLAIN = Style()


def read_styles(config: JSONObject) -> dict[str, Style]:
    return {
        parameter: Style(
            entry["style"], entry.get("explode", entry["style"] == "form"), entry.get("name", parameter)
        )
        for parameter, entry in (config.get("styles") or {}).items()
    }


def pairs(key: str, value: JSON, style: Style) -> list[tuple[str, str]]:
    """The entries of a query or form: each key as it is, and each value encoded."""
    if value is ABSENT or value is None:
        return []
    if style.style == "json":
        return [(key, encode(jsontext.dumps(value)))]
    if style.style == "deepObject":
        return list(_bracketed(key, value))
    if not isinstance(value, list) and not (style.style and isinstance(value, dict)):
        return [(key, encode(as_text(value)))]
    if not style.explode:
        return [(key, joined(value, style, encode))] if value else []
    entries = value.items() if isinstance(value, dict) else [(key, item) for item in value]
    return [pair for name, item in entries for pair in pairs(name, item, PLAIN)]


def joined(value: JSON, style: Style, escape: Callable[[str], str]) -> str:
    """The value as one piece of text, for a path or a header."""
    if style.style == "json":
        return escape(jsontext.dumps(value))
    spread = bool(style.style) and style.explode
    if style.style and isinstance(value, dict):
        link = "=" if spread else ","
        items = [f"{escape(key)}{link}{escape(as_text(item))}" for key, item in value.items()]
    else:
        items = [escape(as_text(item)) for item in (value if isinstance(value, list) else [value])]
    if style.style == "label":
        return "." + ("." if spread else ",").join(items)
    if style.style == "matrix":
        lead = ";" if spread and isinstance(value, dict) else f";{escape(style.name)}="
        return lead + (lead if spread else ",").join(items)
    return DELIMITERS.get(style.style, ",").join(items)


def _bracketed(key: str, value: JSON) -> Iterator[tuple[str, str]]:
    if not isinstance(value, dict | list):
        yield from pairs(key, value, PLAIN)
        return
    for name, item in value.items() if isinstance(value, dict) else enumerate(value):
        # A bracket in a key would otherwise add a level of its own.
        yield from _bracketed(f"{key}[{str(name).replace('[', '%5B').replace(']', '%5D')}]", item)
