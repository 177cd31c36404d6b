"""A Word document as Markdown."""

import io
import re
from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from hive.common.jsontext import JSONObject
from tools.builtins.reading.numbering import Numbering
from tools.builtins.reading.pages import text_pages

# By XPath, because python-docx's own text leaves out content controls and tracked insertions.
WRAPPERS = {"sdt", "sdtContent", "customXml", "ins"}
MARKS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "oMath": "[equation]"}
SHOWN = "[not(ancestor::w:del or ancestor::w:moveFrom or ancestor::*[local-name() = 'Fallback'])]"
TEXT = f"(.//w:r/* | .//m:oMath){SHOWN}"


def word_pages(content: bytes) -> Iterator[JSONObject]:
    document = docx.Document(io.BytesIO(content))
    styles = {style.style_id: style.name or "" for style in document.styles}
    numbering = Numbering(_part(document, "numbering"), document.styles.element)
    notes: list[tuple[str, Any]] = []
    for kind, prefix in (("footnote", ""), ("endnote", "e")):
        bodies = {note.get(qn("w:id")): note for note in _part(document, f"{kind}s")}
        # A note's id is not its number: Word counts the marks.
        for number, mark in enumerate(document.element.body.xpath(f".//w:{kind}Reference{SHOWN}"), 1):
            mark.text = f"[^{prefix}{number}]"
            notes.append((mark.text, bodies.get(mark.get(qn("w:id")), ())))
    blocks = list(_blocks(document.element.body, styles, numbering))
    blocks += [f"{mark}: {' '.join(_blocks(note, {}, numbering))}" for mark, note in notes]
    return text_pages("\n\n".join(blocks))


def _part(document: Any, name: str) -> Any:
    """An empty element if the document has no such part."""
    parts = (link.target_part for link in document.part.rels.values() if link.reltype.endswith(f"/{name}"))
    return parse_xml(next((part.blob for part in parts), b"<none/>"))


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _children(parent: Any, *names: str) -> Iterator[Any]:
    for child in parent:
        if _name(child) in WRAPPERS:
            yield from _children(child, *names)
        elif _name(child) in names:
            yield child


def _blocks(parent: Any, styles: dict[str, str], numbering: Numbering) -> Iterator[str]:
    for block in _children(parent, "p", "tbl"):
        if text := _paragraph(block, styles, numbering) if _name(block) == "p" else _table(block, numbering):
            yield text


def _piece(part: Any) -> str:
    """Keeps the formatting that changes the meaning, or a million written as a power would read 106."""
    if _name(part).endswith("noteReference"):
        return part.text or ""
    if _name(part) != "t":
        return MARKS.get(_name(part), "")
    text, look = part.text or "", part.getparent().rPr
    if look is not None and look.superscript and re.match(r"[-−]?\d", text):
        text = f"^{text}"
    return f"~~{text}~~" if look is not None and look.strike is not None and look.strike.val else text


def _paragraph(paragraph: Any, styles: dict[str, str], numbering: Numbering) -> str:
    text = "".join(map(_piece, paragraph.xpath(TEXT))).replace("~~~~", "").strip()
    # Word counts a paragraph that is empty, but not one that was deleted or moved away.
    if not paragraph.xpath("w:pPr/w:rPr/w:del | w:pPr/w:rPr/w:moveFrom"):
        label = numbering.label(paragraph)
        text = f"{label} {text}".strip() if text or label != "-" else ""
    heading = re.fullmatch(r"Heading (\d)|Title", styles.get(paragraph.style, ""))
    return f"{'#' * int(heading[1] or 1)} {text}" if text and heading else text


def _table(table: Any, numbering: Numbering) -> str:
    rows: list[list[str]] = []
    for row in _children(table, "tr"):
        cells: list[str] = []
        for cell in _children(row, "tc"):
            text = " ".join(" ".join(_blocks(cell, {}, numbering)).split()).replace("|", "\\|")
            if cell.vMerge == "continue" and rows and len(cells) < len(rows[-1]):
                text = rows[-1][len(cells)]
            cells += [text] + [""] * (cell.grid_span - 1)
        rows.append(cells)
    if rows:
        rows.insert(1, ["---"] * len(rows[0]))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)
