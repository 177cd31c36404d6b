"""A process that reads a file from its input and writes JSON lines: each page, then facts or an error."""

import io
import resource
import signal
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress

from hive.common import jsontext
from hive.common.jsontext import JSONObject
from hive.common.text import decode
from tools.builtins.reading.pages import MAX_UNPACKED_BYTES, TooLargeUnpacked, Unreadable, text_pages
from tools.builtins.reading.separated import csv_rows
from tools.builtins.reading.tables import table_pages
from tools.limits import MB

MAX_MEMORY_BYTES = 768 * MB
MAX_OUTPUT_BYTES = 64 * MB
MAX_LISTED_SHEETS = 200
FORMATS = "Hive reads text, Markdown, JSON, CSV, PDF, DOCX and XLSX."


def pages_of(content: bytes, suffix: str) -> Iterator[JSONObject]:
    """A binary format is known by its content, whatever the file is called."""
    if content.startswith(b"%PDF-") or (suffix == ".pdf" and b"%PDF-" in content[:1024]):
        from tools.builtins.reading.pdf import pdf_pages

        return pdf_pages(content)
    if content.startswith(b"PK\3\4"):
        return _office_pages(content)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise Unreadable(
            "It has a password, or is in an old Office format. Save it as DOCX or XLSX, unlocked."
        )
    if content.startswith(b"SQLite format 3\0"):
        raise Unreadable("It is an SQLite database. A Database tool can query it.")
    text = decode(content)
    if "\0" in text:
        raise Unreadable(
            f"It holds NUL bytes, so it is not text, or is UTF-16 without a byte order mark. {FORMATS}"
        )
    return table_pages(csv_rows(text), "", {}) if suffix in (".csv", ".tsv") else text_pages(text)


def _office_pages(content: bytes) -> Iterator[JSONObject]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        # zipfile reads no more of a member than its entry declares.
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise TooLargeUnpacked
        folders = {name.partition("/")[0] for name in archive.namelist()}
    if "word" in folders:
        from tools.builtins.reading.word import word_pages

        return word_pages(content)
    if "xl" in folders:
        from tools.builtins.reading.workbook import workbook_pages

        return workbook_pages(content)
    raise Unreadable(f"It is a ZIP archive, or another format built on one. {FORMATS}")


def write_pages(pages: Iterator[JSONObject]) -> JSONObject:
    facts: JSONObject = {}
    sheets: dict[str, int] = {}
    written = 0
    for number, page in enumerate(pages, 1):
        if (written := written + _write(page)) > MAX_OUTPUT_BYTES:
            raise TooLargeUnpacked
        if "rows" in page:
            facts["total_rows"] = facts.get("total_rows", 0) + len(page["rows"])
        if "sheet" in page and len(sheets) < MAX_LISTED_SHEETS:
            sheets.setdefault(page["sheet"], number)
    if not written:
        _write({"text": ""})
    listed = [{"name": name, "first_page": number} for name, number in sheets.items()]
    return facts | ({"sheets": listed} if sheets else {})


def _write(line: JSONObject) -> int:
    return sys.stdout.buffer.write(jsontext.dumps(line).encode() + b"\n")


def main() -> None:
    suffix, seconds = sys.argv[1:]
    signal.alarm(int(seconds))  # Ends this process even if the worker is no longer there to.
    with suppress(ValueError, OSError):  # macOS refuses this limit.
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    try:
        _write(write_pages(pages_of(sys.stdin.buffer.read(), suffix)))
        return
    except Unreadable as error:
        failure = error
    except MemoryError:
        failure = TooLargeUnpacked()
    except Exception as error:  # Parsers fail on a damaged file in every way there is.
        failure = Unreadable(
            f"It seems damaged ({str(error)[:200]}). Someone can save it again and upload it."
        )
    _write({"code": failure.code, "error": str(failure)})


if __name__ == "__main__":
    main()
