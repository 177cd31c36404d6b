import io
import logging
import sys
import textwrap
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from logging.handlers import BufferingHandler
from typing import Any

from pypdf import PageObject, PdfReader
from pypdf.errors import FileNotDecryptedError, LimitReachedError
from pypdf.generic import DictionaryObject

from hive.common.jsontext import JSONObject
from tools.builtins.reading.pages import TooLargeUnpacked, Unreadable, text_pages

LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_warnings = BufferingHandler(sys.maxsize)
logging.getLogger("pypdf").addHandler(_warnings)


def pdf_pages(content: bytes) -> Iterator[JSONObject]:
    try:
        reader = PdfReader(io.BytesIO(content))
        texts = [_text_of(page) for page in reader.pages]
        answers = list(_answers(reader))
    except FileNotDecryptedError:
        raise Unreadable("It has a password. Someone can upload a copy without one.") from None
    except LimitReachedError:
        raise TooLargeUnpacked from None
    if not any(texts) and not answers:
        raise Unreadable("It holds no text, so it may be a scan. Someone can upload a copy after OCR.")
    marked = [f"[PDF page {number}]\n{text or '(no text)'}" for number, text in enumerate(texts, 1)]
    if answers:
        marked.append("\n".join(["[PDF form fields]", *answers]))
    return text_pages("\n\n".join(marked).translate(LIGATURES))


def _answers(reader: PdfReader) -> Iterator[str]:
    """What someone typed into a form is not among a page's text."""
    for name, field in (reader.get_fields() or {}).items():
        if field.value and isinstance(field.value, str | list):
            value = field.value[1:] if field.field_type == "/Btn" else field.value  # As in /Yes.
            yield f"{field.alternate_name or name}: {value}"


def _text_of(page: PageObject) -> str:
    """Only the layout shows whether an amount is under Debit or Credit, but it omits turned and embedded text."""
    laid_out = ""
    _warnings.flush()
    with suppress(Exception):  # The plain text will do.
        text = page.extract_text(extraction_mode="layout", layout_mode_space_vertically=False)
        laid_out = textwrap.dedent(text).strip("\n").rstrip()
        # pypdf warns of all that it leaves out, except what is embedded.
        if laid_out and not _warnings.buffer and not _embeds(page):
            return laid_out
    plain = page.extract_text().strip()
    return laid_out if len("".join(laid_out.split())) == len("".join(plain.split())) else plain


def _embeds(page: Any) -> bool:
    objects = page["/Resources"].get("/XObject", DictionaryObject()).get_object()
    return any(objects[name]["/Subtype"] == "/Form" for name in objects)
