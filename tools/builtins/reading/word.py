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
MARKS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "oMath": "[equation]"}
TEXT = "(.//w:r/* | .//m:oMath)[not(ancestor::w:del or ancestor::w:moveFrom or ancestor::*[local-name() = 'Fallback'])]"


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


def _piece(part: Any) -> str:
    """Keeps the formatting that changes the meaning, or a million written as a power would read 106."""
    if _name(part) != "t":
        return MARKS.get(_name(part), "")
    text, look = part.text or "", part.getparent().rPr
    if look is not None and look.superscript and re.match(r"[-−]?\d", text):
        text = f"^{text}"
    return f"~~{text}~~" if look is not None and look.strike is not None and look.strike.val else text


def _paragraph(paragraph: Any, styles: dict[str, str]) -> str:
    text = "".join(map(_piece, paragraph.xpath(TEXT))).replace("~~~~", "").strip()
    style = styles.get(paragraph.style, "")
    if text and (heading := re.fullmatch(r"Heading (\d)|Title", style)):
        return f"{'#' * int(heading[1] or 1)} {text}"
    if text and (style.startswith("List") or paragraph.xpath("w:pPr/w:numPr")):
        return f"- {text}"
    return text


def _table(table: Any) -> str:
    rows: list[list[str]] = []
    for row in _children(table, "tr"):
        cells: list[str] = []
        for cell in _children(row, "tc"):
            text = " ".join(" ".join(_blocks(cell, {})).split()).replace("|", "\\|")
            if cell.vMerge == "continue" and rows and len(cells) < len(rows[-1]):
                text = rows[-1][len(cells)]
            cells += [text] + [""] * (cell.grid_span - 1)
        rows.append(cells)
    if rows:
        rows.insert(1, ["---"] * len(rows[0]))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)
