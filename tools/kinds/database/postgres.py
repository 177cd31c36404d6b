import json
import os
import socket
import tempfile
from collections.abc import Mapping
from contextlib import closing, suppress
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

import certifi
import psycopg
from django.conf import settings
from psycopg import sql
from psycopg.abc import Buffer
from psycopg.adapt import AdaptersMap, Loader
from psycopg.types.json import set_json_loads
from psycopg.types.numeric import Int4
from psycopg.types.string import TextLoader

from hive.common.jsontext import JSON
from tools.kinds.database.rows import ROOM_BYTES, Rows
from tools.kinds.database.server import Server
from tools.kinds.database.session import (
    CANCEL_SECONDS,
    CONNECT_SECONDS,
    HIVE_TABLES,
    Session,
    Stale,
    hives_own,
    not_connected,
    query_failed,
)
from tools.kinds.database.statement import Slot, Statement, scalar

TOO_LARGE = "hive: this row is too large"
# As a subquery it can neither write nor be followed by another statement. The outer test fails the
# query at a huge row, on the server, because the driver would take in the whole row before Hive saw it.
WRAPPER = f"""SELECT * FROM (SELECT * FROM (
{{query}}
) AS query LIMIT {{limit}}) AS limited WHERE CAST(
CASE WHEN octet_length(ROW(limited.*)::text) < {4 * ROOM_BYTES} THEN 'true' ELSE '{TOO_LARGE}' END AS boolean)"""
SETTINGS = (
    "SET LOCAL standard_conforming_strings = on; SET LOCAL DateStyle = ISO; "
    "SET LOCAL IntervalStyle = iso_8601;"
)
# A superuser's query runs as a role that can only read. Row security would then hide rows that the
# account can see, so it is made to raise an error.
AS_READER = "SET LOCAL ROLE pg_read_all_data; SET LOCAL row_security = off;"
ABOUT = f"""SELECT (SELECT count(DISTINCT relname) = 2 FROM pg_catalog.pg_class WHERE relname IN {HIVE_TABLES}),
current_setting('is_superuser') = 'on' AND to_regrole('pg_read_all_data') IS NOT NULL,
array_to_string(array(SELECT quote_ident(name) FROM unnest(current_schemas(false)) AS name), ', ')"""


class _MomentLoader(Loader):
    """ISO 8601, made from the text, because Python's dates hold neither infinity nor years BC."""

    def load(self, data: Buffer) -> str:
        text = bytes(data).decode()
        if ":" not in text:
            return text
        return text.replace(" ", "T", 1) + (":00" if text[-3] in "+-" else "")


def _exact(number: str) -> float | str:
    """A number in JSON that a float would round comes as text, like any decimal."""
    return value if Decimal(repr(value := float(number))) == Decimal(number) else number


def _read_json(data: str | bytes) -> JSON:
    return json.loads(data, parse_float=_exact)


@cache
def _adapters() -> AdaptersMap:
    adapters = AdaptersMap(psycopg.adapters)
    for info in adapters.types:
        if info.name.endswith("range") or info.name in ("date", "time", "timetz", "interval", "inet", "cidr"):
            adapters.register_loader(info.oid, TextLoader)
    for name in ("timestamp", "timestamptz"):
        adapters.register_loader(name, _MomentLoader)
    set_json_loads(_read_json, adapters)
    return adapters


@cache
def _authorities() -> str:
    """libpq takes one file, and a private authority adds to the public ones."""
    if not settings.HIVE_CA_BUNDLE:
        return certifi.where()
    both = b"\n".join(Path(path).read_bytes() for path in (certifi.where(), settings.HIVE_CA_BUNDLE))
    with tempfile.NamedTemporaryFile(dir=settings.HIVE_DATA_DIR, delete=False) as file:
        file.write(both)
    return str(Path(file.name).replace(settings.HIVE_DATA_DIR / "authorities.pem"))


def _connect(server: Server, addresses: list[str]) -> psycopg.Connection[Any]:
    nowhere = os.path.join(os.devnull, "none")
    return psycopg.connect(
        host=",".join([server.host] * len(addresses)),
        hostaddr=",".join(addresses),
        port=server.port,
        dbname=server.database or server.user,
        user=server.user,
        password=server.password,
        sslmode=server.tls,
        sslrootcert=_authorities() if server.tls.startswith("verify") else nowhere,
        channel_binding=dict(server.options).get("channel_binding", "prefer"),
        # Left out, these would lend a tool the credentials of the account that runs Hive.
        passfile=nowhere,
        sslcertmode="disable",
        gssencmode="disable",
        require_auth="!gss,!sspi",
        options="",
        application_name="Hive",
        client_encoding="UTF8",
        connect_timeout=CONNECT_SECONDS,
        autocommit=True,
        prepare_threshold=None,
        context=_adapters(),
        cursor_factory=psycopg.RawCursor,
    )


class PostgresSession(Session):
    def __init__(self, server: Server, addresses: list[str]) -> None:
        try:
            self._connection = _connect(server, addresses)
        except (psycopg.Error, OSError) as error:
            raise not_connected(server, str(error).splitlines()[0].rpartition("failed: ")[2]) from None
        self._socket = socket.socket(fileno=os.dup(self._connection.fileno()))
        try:
            [(is_hives, is_superuser, search_path)] = self._connection.execute(ABOUT)
        except psycopg.Error as error:
            self.close()
            raise not_connected(server, str(error)) from None
        if is_hives:
            self.close()
            raise hives_own()
        if schema := dict(server.options).get("schema"):
            search_path = sql.Identifier(schema).as_string(self._connection)
        self._settings = SETTINGS + (AS_READER if is_superuser else "")
        if search_path:  # Spelled out, because "$user" in it would follow the change of role.
            self._settings += f"SET LOCAL search_path = {search_path}"

    def begin(self, seconds: float, max_rows: int) -> None:
        self._max_rows = max_rows
        try:
            self._connection.execute(
                f"BEGIN READ ONLY; SET LOCAL statement_timeout = {seconds * 1000:.0f}; {self._settings}"
            )
        except psycopg.Error as error:
            raise Stale(str(error)) from None

    def read(self, statement: Statement, values: Mapping[str, JSON], rows: Rows) -> None:
        numbers: dict[tuple[Slot, int], int] = {}
        bound: list[JSON] = []

        def bind(slot: Slot, value: JSON) -> str:
            # One number for each use of a value, or GROUP BY would not match the same expression in SELECT.
            if (key := (slot, id(value))) not in numbers:
                is_array = isinstance(value, list) and not any(isinstance(v, dict) for v in value)
                # Left alone, the driver sends a smallint, which overflows in `:price * :count`.
                is_small = type(value) is int and abs(value) < 2**31
                bound.append(value if is_array else Int4(value) if is_small else scalar(value))
                numbers[key] = len(bound)
            return f"${numbers[key]}::text" if slot.null_test else f"${numbers[key]}"

        query = WRAPPER.format(query=statement.render(values, bind), limit=self._max_rows)
        cursor = self._connection.cursor()
        try:
            with closing(cursor.stream(query, bound)) as stream:  # type: ignore[type-var]
                for index, row in enumerate(stream):
                    if index == 0:
                        rows.name_columns(column.name for column in cursor.description or [])
                    if not rows.add(row) and index + 1 < self._max_rows:
                        self.abort()  # The driver would otherwise read all the rest.
                        break
        except psycopg.Error as error:
            if TOO_LARGE in str(error):
                return rows.stop_at_size()
            hint = error.diag.message_hint
            if isinstance(error, psycopg.errors.IndeterminateDatatype):
                hint = "Give the parameter a type, as in :name::text."
            cause = ". ".join(filter(None, [error.diag.message_primary or str(error), hint]))
            raise query_failed(cause, _reason(error)) from None
        except (ValueError, RecursionError):
            raise query_failed("a value cannot be carried as JSON. Cast it to text.") from None
        return None

    def reset(self) -> bool:
        try:
            self._connection.execute("ROLLBACK; SELECT pg_advisory_unlock_all()")
        except psycopg.Error:
            return False
        return True

    def abort(self) -> None:
        with suppress(psycopg.Error):
            self._connection.cancel_safe(timeout=CANCEL_SECONDS)
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._connection.close()
        self._socket.close()


def _reason(error: psycopg.Error) -> str:
    """UndefinedTable becomes "undefined table"."""
    return "".join(f" {c.lower()}" if c.isupper() else c for c in type(error).__name__).strip()
