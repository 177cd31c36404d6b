"""A process that holds one uploaded SQLite database in memory, and answers a JSON line with a JSON line.

It is a process because SQLite can cap memory only for a whole one. It imports nothing of Hive's.
"""

import base64
import json
import signal
import sqlite3
import sys
from typing import Any

HEAP_BYTES = 128 * 1024 * 1024
HARMLESS_PRAGMAS = {"table_info", "table_xinfo", "foreign_key_list", "data_version", "page_size"}
READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
# Virtual tables, json_each among them, prepare these without running them. query_only refuses to run one.
PREPARED_WRITES = {sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE}


def authorize(action: int, subject: str | None, *_: object) -> int:
    harmless = action == sqlite3.SQLITE_PRAGMA and subject in HARMLESS_PRAGMAS
    return sqlite3.SQLITE_OK if harmless or action in READS | PREPARED_WRITES else sqlite3.SQLITE_DENY


def load(size: int) -> sqlite3.Connection:
    content = bytearray(sys.stdin.buffer.read(size))
    content[18:20] = b"\1\1"  # A database in memory cannot be in WAL mode.
    database = sqlite3.connect(":memory:", isolation_level=None)
    database.deserialize(content)
    database.text_factory = lambda text: text.decode(errors="replace")
    for setting in ("query_only = 1", "temp_store = MEMORY", f"hard_heap_limit = {HEAP_BYTES}"):
        database.execute(f"PRAGMA {setting}")
    database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    database.set_authorizer(authorize)
    return database


def answer(database: sqlite3.Connection, query: str, values: list[Any], max_rows: int, room: int) -> Any:
    cursor = database.execute(query, values)
    reply: dict[str, Any] = {"columns": [column[0] for column in cursor.description or []], "rows": []}
    for row in cursor:
        room -= sum(len(value) if isinstance(value, str | bytes) else 1 for value in row)
        if room < 0:
            return reply | {"full": True}
        reply["rows"].append([[base64.b64encode(v).decode()] if isinstance(v, bytes) else v for v in row])
        if len(reply["rows"]) == max_rows:
            break
    return reply


def main() -> None:
    database = load(int(sys.argv[1]))
    for line in sys.stdin.buffer:
        seconds, *request = json.loads(line)
        signal.alarm(int(seconds) + 2)  # Ends this process even if the worker is no longer there to.
        try:
            reply = answer(database, *request)
        except MemoryError:
            reply = {"error": f"the query needs more than the limit of {HEAP_BYTES >> 20} MB of memory"}
        except (sqlite3.Error, OverflowError, ValueError) as error:
            reply = {"error": str(error)}
        print(json.dumps(reply), flush=True)
        signal.alarm(0)


if __name__ == "__main__":
    main()
