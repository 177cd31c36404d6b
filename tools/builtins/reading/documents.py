"""Has a helper process cut a file into pages, and keeps the pages for the calls that follow."""

import subprocess
import sys
import threading
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import PurePosixPath

from django.conf import settings

from hive.common import jsontext
from hive.common.connections import release_connection
from hive.common.jsontext import JSONObject
from tools.deadlines import Deadline
from tools.errors import CallError
from tools.limits import MB
from tools.models import File

MAX_KEPT_BYTES = 64 * MB
_turns = threading.Semaphore(2)  # Each helper may take a core and much memory.
_lock = threading.Lock()
_kept: OrderedDict[tuple[str, str], "Document"] = OrderedDict()


@dataclass(frozen=True)
class Document:
    pages: list[bytes]  # As JSON, which takes a fraction of the memory of the objects.
    facts: JSONObject  # For every page.
    size: int

    def page(self, number: int) -> JSONObject:
        page = jsontext.loads(self.pages[number - 1])
        if "rows" in page:
            page["rows"] = [dict(zip(page["columns"], row, strict=True)) for row in page["rows"]]
        return self.facts | page


def read_document(file: File, deadline: Deadline) -> Document:
    key = (file.digest, PurePosixPath(file.name).suffix.lower())
    if document := _recall(key):
        return document
    release_connection()  # Each wait here can be long, and other calls need the connection.
    with deadline.holding(_turns, "Other files were being read. Try again."):
        if document := _recall(key):
            return document
        row = File.objects.filter(pk=file.pk, digest=file.digest).values_list("content").first()
        release_connection()
        if row is None:
            raise CallError("tool_error", f"{file.name} has just been changed or deleted. Try again.")
        document = _convert(file.name, key[1], bytes(row[0]), deadline)
        with _lock:
            _kept[key] = document
            while len(_kept) > 1 and sum(kept.size for kept in _kept.values()) > MAX_KEPT_BYTES:
                _kept.popitem(last=False)
        return document


def _recall(key: tuple[str, str]) -> Document | None:
    with _lock:
        if key in _kept:
            _kept.move_to_end(key)
        return _kept.get(key)


def _convert(name: str, suffix: str, content: bytes, deadline: Deadline) -> Document:
    """In a process, because only a process can be stopped in the middle of a parser, or have its memory capped."""
    command = [sys.executable, "-m", f"{__package__}.helper", suffix, str(int(deadline.remaining()) + 2)]
    with (
        subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=settings.BASE_DIR,
            env={},
        ) as helper,
        deadline.interrupting(helper.kill),
    ):
        output, _ = helper.communicate(content)
    if deadline.passed:
        raise deadline.error(f"{name} takes too long to read. Someone can upload it in smaller parts.")
    if helper.returncode:
        message = f"{name} cannot be read. It is damaged, or too large once unpacked."
        raise CallError("tool_error", message, reason="unreadable file")
    *pages, last = output.splitlines()
    facts = jsontext.loads(last)
    if "error" in facts:
        raise CallError(facts["code"], f"{name} cannot be read. {facts['error']}", reason="unreadable file")
    return Document(pages, facts, len(output))
