"""The numbers that Word puts before paragraphs. A file holds only the rules for counting them."""

import re
from collections import defaultdict
from functools import cache
from typing import Any

from docx.oxml.ns import nsmap
from lxml.etree import XPath

ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
LEVELS = range(9)


class Numbering:
    def __init__(self, rules: Any, styles: Any) -> None:
        self._rules, self._styles = rules, styles
        # Lists with one definition count together.
        self._counts: defaultdict[str, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str, int]] = set()
        self._list, self._inherited = cache(self._read_list), cache(self._read_style)

    def label(self, paragraph: Any) -> str:
        """Such as `3.2` or `(a)`, `-` for a bullet, or nothing. Ask for each paragraph once, in order."""
        list_id, depth = (
            _value(paragraph, f"w:pPr/w:numPr/w:{name}") or self._inherited(paragraph.style or "", name)
            for name in ("numId", "ilvl")
        )
        definition, levels, restarts = self._list(list_id)
        linked = (at for at, level in levels.items() if _value(level, "w:pStyle") == paragraph.style)
        if (at := int(depth or next(linked, 0))) not in levels:
            return ""
        counts = self._counts[definition]
        if at in restarts and (list_id, at) not in self._begun:
            self._begun.add((list_id, at))
            counts.pop(at, None)
        for above in levels.keys() & range(at + 1):
            start = restarts.get(above, int(_value(levels[above], "w:start") or 0))
            counts[above] = counts[above] + (above == at) if above in counts else start
        for below in [below for below in counts if below > at and below in levels]:
            if at < int(_value(levels[below], "w:lvlRestart") or below):
                del counts[below]
        if _value(levels[at], "w:numFmt") == "bullet":
            return "-"
        legal = _find("w:isLgl[not(@w:val = '0')]")(levels[at])

        def spell(place: re.Match[str]) -> str:
            if (shown := int(place[1]) - 1) not in counts or shown not in levels:
                return ""
            return _spell(counts[shown], "" if legal else _value(levels[shown], "w:numFmt"))

        return re.sub(r"%(\d)", spell, _value(levels[at], "w:lvlText"))

    def _read_style(self, style: str, name: str) -> str:
        for _ in range(20):  # A damaged file's styles can be based on each other.
            if value := _value(self._styles, f"w:style[@w:styleId = $id]/w:pPr/w:numPr/w:{name}", style):
                return value
            style = _value(self._styles, "w:style[@w:styleId = $id]/w:basedOn", style)
        return ""

    def _read_list(self, list_id: str) -> tuple[str, dict[int, Any], dict[int, int]]:
        """Its definition's id, its levels, and the numbers at which it starts some of them again."""
        own = "w:num[@w:numId = $id]"
        definition = _value(self._rules, f"{own}/w:abstractNumId", list_id)
        if link := _value(self._rules, "w:abstractNum[@w:abstractNumId = $id]/w:numStyleLink", definition):
            definition = _find("string(*[w:styleLink/@w:val = $id]/@w:abstractNumId)")(self._rules, id=link)
        levels, restarts = {}, {}
        for at in LEVELS:
            override = f"{own}/w:lvlOverride[@w:ilvl = {at}]"
            usual = f"w:abstractNum[@w:abstractNumId = $id]/w:lvl[@w:ilvl = {at}]"
            if found := _find(f"{override}/w:lvl")(self._rules, id=list_id) or _find(usual)(
                self._rules, id=definition
            ):
                levels[at] = found[0]
            if start := _value(self._rules, f"{override}/w:startOverride", list_id):
                restarts[at] = int(start)
        return definition, levels, restarts


@cache
def _find(path: str) -> Any:
    return XPath(path, namespaces={"w": nsmap["w"]})


def _value(element: Any, path: str, key: str = "") -> str:
    return str(_find(f"string({path}/@w:val)")(element, id=key))


def _spell(number: int, form: str) -> str:
    text = f"{number:02}" if form == "decimalZero" else "" if form == "none" else str(number)
    if form.endswith("Letter") and 0 < number < 4000:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif form.endswith("Roman") and 0 < number < 4000:
        text = ""
        for letters, worth in ROMAN.items():
            times, number = divmod(number, worth)
            text += letters * times
    return text.upper() if form.startswith("upper") else text
