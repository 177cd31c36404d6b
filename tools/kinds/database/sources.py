"""Where a tool's queries go. A driver is imported only when a tool needs it."""

from functools import partial

from django.db import connection

from hive.workspaces.snapshots import current_snapshot
from tools.errors import CallError
from tools.kinds.base import Call, SecretUse
from tools.kinds.database.pool import Source
from tools.kinds.database.server import Server, parse_server
from tools.kinds.database.session import Session
from tools.models import File
from tools.outbound.addresses import AddressPolicy

MAX_CONNECTIONS = 10  # To one account, from one worker. PostgreSQL allows 100 in all by default.
MAX_FILE_READERS = 4  # Each is a process with its own copy of the file.


def connection_use(secret_name: str) -> SecretUse:
    return SecretUse(secret_name, f"{{{{{secret_name}}}}}")


def server_source(secret_name: str, call: Call) -> Source:
    server = parse_server(call.secret(connection_use(secret_name), lambda url: parse_server(url).authority))
    if server.password:
        call.conceal(server.password)
    key = (call.caller.workspace_id, call.network, server)
    return Source(key, server.dialect, partial(_connect, server, call.network), MAX_CONNECTIONS)


def _connect(server: Server, network: AddressPolicy) -> Session:
    addresses = network.resolve(server.host, server.port)
    if server.dialect == "postgres":
        from tools.kinds.database.postgres import PostgresSession

        return PostgresSession(server, addresses)
    from tools.kinds.database.mysql import MySQLSession

    return MySQLSession(server, addresses)


def file_source(name: str, call: Call) -> Source:
    from tools.kinds.database.sqlite import SQLiteSession

    files = File.objects.filter(workspace_id=call.caller.workspace_id, name=name, is_database=True)
    missing = CallError(
        "tool_error",
        f"There is no SQLite database named {name}. A member can upload it under Settings, Files.",
        reason="file missing",
    )
    found = current_snapshot(call.caller.workspace_id).get(
        ("sqlite", name), files.values_list("pk", "digest").first
    )
    if found is None:
        raise missing

    def load() -> Session:
        try:
            content = files.values_list("content", flat=True).first()
        finally:
            connection.close()  # This runs in a thread that ends at once.
        if content is None:
            raise missing
        return SQLiteSession(bytes(content))

    return Source(found, "sqlite", load, MAX_FILE_READERS)
