"""A Word document as Markdown."""

import io
import re
from collections.abc import Iterator
from typing import Any

import docx

from hive.common.jsontext import JSONObject
from tools.builtins.reading.pages import text_pages

# By XPath, because python-docx's own text leaves out content controls and tracked insertions.
WRAPPERS = {"sdt", "sdtContent", "customXml", "ins"}
SPACING = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
TEXT = ".//w:r/*[not(ancestor::w:del or ancestor::w:moveFrom or ancestor::*[local-name() = 'Fallback'])]"


def word_pages(content: bytes) -> Iterator[JSONObject]:
    document = docx.Document(io.BytesIO(content))
    styles = {style.style_id: style.name or "" for style in document.styles}
    return text_pages("\n\n".join(_blocks(document.element.body, styles)))


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _children(parent: Any, *names: str) -> Iterator[Any]:
    for child in parent:
        if _name(child) in WRAPPERS:
            yield from _children(child, *names)
        elif _name(child) in names:
            yield child


def _blocks(parent: Any, styles: dict[str, str]) -> Iterator[str]:
    for block in _children(parent, "p", "tbl"):
        if text := _paragraph(block, styles) if _name(block) == "p" else _table(block):
            yield text


def _paragraph(paragraph: Any, styles: dict[str, str]) -> str:
    parts = paragraph.xpath(TEXT)
    text = "".join((p.text or "") if _name(p) == "t" else SPACING.get(_name(p), "") for p in parts).strip()
    style = styles.get(paragraph.style, "")
    if text and (heading := re.fullmatch(r"Heading (\d)|Title", style)):
        return f"{'#' * int(heading[1] or 1)} {text}"
    if text and (style.startswith("List") or paragraph.xpath("w:pPr/w:numPr")):
        return f"- {text}"
    return text


def _table(table: Any) -> str:
    rows = []
    for row in _children(table, "tr"):
        cells = []
        for cell in _children(row, "tc"):
            text = " ".join(" ".join(_blocks(cell, {})).split()).replace("|", "\\|")
            cells += [text] + [""] * (cell.grid_span - 1)
        rows.append(cells)
    if rows:
        rows.insert(1, ["---"] * len(rows[0]))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)
