import json
import subprocess
import sys
from base64 import b64decode
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from hive.common.jsontext import JSON
from tools.kinds.database.rows import ROOM_BYTES, Rows
from tools.kinds.database.session import Session, Stale, query_failed
from tools.kinds.database.statement import Slot, Statement, scalar

HELPER = Path(__file__).with_name("sqlite_helper.py")


class SQLiteSession(Session):
    def __init__(self, content: bytes) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", HELPER, str(len(content))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={},
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        with suppress(OSError):  # The first query reports it.
            self._requests.write(content)

    def begin(self, seconds: float, max_rows: int) -> None:
        self._seconds, self._max_rows = seconds, max_rows
        if self._process.poll() is not None:
            raise Stale("the process that reads the file has ended.")

    def read(self, statement: Statement, values: Mapping[str, JSON], rows: Rows) -> None:
        bound = []

        def bind(_: Slot, value: JSON) -> str:
            bound.append(scalar(value))
            return "?"

        request = [self._seconds, statement.render(values, bind), bound, self._max_rows, ROOM_BYTES]
        try:
            self._requests.write(json.dumps(request).encode() + b"\n")
            self._requests.flush()
            reply = json.loads(self._replies.readline())  # Not jsontext: a REAL can be infinite.
        except (OSError, ValueError):
            raise query_failed("nothing. The file may be damaged: upload it again.") from None
        if "error" in reply:
            raise query_failed(reply["error"])
        rows.name_columns(reply["columns"])
        fitted = all(
            rows.add([b64decode(v[0]) if isinstance(v, list) else v for v in row]) for row in reply["rows"]
        )
        if fitted and reply.get("full"):
            rows.stop_at_size()

    def reset(self) -> bool:
        return self._process.poll() is None

    def abort(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._replies.close()
        with suppress(OSError):
            self._requests.close()
