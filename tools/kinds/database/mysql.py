import socket
import ssl
from collections.abc import Mapping
from contextlib import closing, suppress
from functools import cache

import certifi
import pymysql
from django.conf import settings
from pymysql.constants import FIELD_TYPE
from pymysql.converters import conversions
from pymysql.cursors import SSCursor

from hive.common.jsontext import JSON
from tools.kinds.database.rows import ROOM_BYTES, Rows
from tools.kinds.database.server import Server
from tools.kinds.database.session import (
    CANCEL_SECONDS,
    CONNECT_SECONDS,
    Session,
    Stale,
    not_connected,
    query_failed,
)
from tools.kinds.database.statement import Statement, scalar

COM_RESET_CONNECTION = 0x1F
WHOLE_CONCAT = f"group_concat_max_len = {4 * ROOM_BYTES}"  # By default, MySQL cuts it silently at 1,024.
# A TIME may be negative or longer than a day, so it stays as the server writes it.
CONVERSIONS = {key: convert for key, convert in conversions.items() if key != FIELD_TYPE.TIME}
# BIT(1) is how many programs store a flag. Wider values stay bytes, since MAX() sends them as digits.
CONVERSIONS[FIELD_TYPE.BIT] = lambda bits: bits[0] if bits in (b"\0", b"\1") else bits
REASONS = {
    1054: "undefined column",
    1064: "syntax error",
    1142: "insufficient privilege",
    1146: "undefined table",
}


class _RowTooLarge(Exception):
    pass


class _Connection(pymysql.Connection):
    def _read_bytes(self, num_bytes: int) -> bytes:
        if num_bytes > 4 * ROOM_BYTES:  # The driver would take in a row of up to a gigabyte.
            raise _RowTooLarge
        return super()._read_bytes(num_bytes)  # type: ignore[misc]

    def _create_ssl_ctx(self, sslp: object) -> ssl.SSLContext:
        # The driver's own context for optional TLS loads every authority for each connection, and uses none.
        return sslp if isinstance(sslp, ssl.SSLContext) else _tls_context("prefer")

    def reset(self) -> None:
        self._execute_command(COM_RESET_CONNECTION, b"")  # type: ignore[attr-defined]
        self._read_ok_packet()  # type: ignore[attr-defined]

    def drop_result(self) -> None:
        """Close without reading the remaining rows, which the driver would do even when collected."""
        if result := self._result:  # type: ignore[attr-defined]
            result.unbuffered_active = False
        self._force_close()  # type: ignore[attr-defined]


@cache
def _tls_context(mode: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = mode == "verify-full"
    if mode.startswith("verify"):
        for bundle in filter(None, [certifi.where(), settings.HIVE_CA_BUNDLE]):
            context.load_verify_locations(bundle)
    else:
        context.verify_mode = ssl.CERT_NONE
    return context


def _connect(server: Server, address: str, seconds: float) -> tuple[_Connection, socket.socket]:
    """The connection, and a second handle on its socket that stays usable when TLS takes over the first."""
    connection = _Connection(
        host=server.host,
        user=server.user,
        password=server.password.encode(),
        database=server.database or None,
        ssl=None if server.tls in ("disable", "prefer") else _tls_context(server.tls),
        ssl_disabled=server.tls == "disable",
        conv=CONVERSIONS,
        autocommit=True,
        local_infile=False,
        read_timeout=seconds,
        program_name="Hive",
        defer_connect=True,
    )
    wire = socket.create_connection((address, server.port), seconds)
    wire.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    try:
        connection.connect(wire.dup())
    except BaseException:
        wire.close()
        raise
    return connection, wire


class MySQLSession(Session):
    def __init__(self, server: Server, addresses: list[str]) -> None:
        self._server = server
        for self._address in addresses:
            try:
                self._connection, self._socket = _connect(server, self._address, CONNECT_SECONDS)
                break
            except Exception as error:  # On a port that is not MySQL's, the driver fails in many ways.
                failure = _cause(error)
        else:
            raise not_connected(server, failure)
        self._connection._read_timeout = None  # type: ignore[attr-defined]  # The deadline takes over.
        self._thread_id = self._connection.thread_id()
        self._is_mariadb = "mariadb" in self._connection.get_server_info().lower()

    def begin(self, seconds: float, max_rows: int) -> None:
        self._max_rows = max_rows
        limit = (
            f"max_statement_time = {seconds:.3f}"
            if self._is_mariadb
            else f"max_execution_time = {seconds * 1000:.0f}"
        )
        try:
            # For the session, because a read-only transaction alone lets through what commits implicitly.
            self._connection.query("SET SESSION TRANSACTION READ ONLY")
            self._connection.query(
                f"SET NAMES utf8mb4, {limit}, sql_select_limit = {max_rows}, {WHOLE_CONCAT}"
            )
        except pymysql.Error as error:
            raise Stale(_cause(error)) from None

    def read(self, statement: Statement, values: Mapping[str, JSON], rows: Rows) -> None:
        cursor = self._connection.cursor(SSCursor)
        # The driver has no other binding than this: it quotes each value for the server's SQL mode.
        query = statement.render(values, lambda _, value: cursor.mogrify("%s", [scalar(value)]))
        try:
            cursor.execute(query)
            rows.name_columns(column[0] for column in cursor.description or [])
            for row in cursor:
                if not rows.add(row):
                    # The query's own LIMIT overrides the session's, so any number of rows may follow.
                    if cursor.rownumber < self._max_rows or cursor.fetchone() is not None:
                        self._leave()
                    break
        except _RowTooLarge:
            self._leave()
            rows.stop_at_size()
        except pymysql.Error as error:
            raise query_failed(_cause(error), REASONS.get(error.args[0], "query failed")) from None
        except ValueError:
            self._leave()
            raise query_failed("a value is not valid text. Select it with HEX().") from None

    def _leave(self) -> None:
        self.abort()
        self._connection.drop_result()

    def reset(self) -> bool:
        try:
            self._connection.reset()
        except pymysql.Error:
            return False
        return True

    def abort(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        with suppress(pymysql.Error, OSError):
            other, wire = _connect(self._server, self._address, CANCEL_SECONDS)
            with closing(wire), closing(other):
                other.query(f"KILL QUERY {self._thread_id:d}")

    def close(self) -> None:
        with suppress(pymysql.Error):
            self._connection.close()
        self._connection.drop_result()
        self._socket.close()


def _cause(error: Exception) -> str:
    return str(error.args[-1]) if error.args else "it does not answer as MySQL does"
