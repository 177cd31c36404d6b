import io
from collections.abc import Iterator

from pypdf import PdfReader
from pypdf.errors import FileNotDecryptedError, LimitReachedError

from hive.common.jsontext import JSONObject
from tools.builtins.reading.pages import TooLargeUnpacked, Unreadable, text_pages


def pdf_pages(content: bytes) -> Iterator[JSONObject]:
    try:
        texts = [page.extract_text().strip() for page in PdfReader(io.BytesIO(content)).pages]
    except FileNotDecryptedError:
        raise Unreadable("It has a password. Someone can upload a copy without one.") from None
    except LimitReachedError:
        raise TooLargeUnpacked from None
    if not any(texts):
        raise Unreadable("It holds no text, so it may be a scan. Someone can upload a copy after OCR.")
    marked = (f"[PDF page {number}]\n{text or '(no text)'}" for number, text in enumerate(texts, 1))
    return text_pages("\n\n".join(marked))
