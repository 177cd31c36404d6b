import re
from contextlib import suppress
from functools import partial

from hive.common.errors import Invalid
from hive.common.jsontext import JSON, JSONObject
from tools.errors import CallError
from tools.kinds.base import Call, Definition, Hints, Kind, Runner, Scope, SecretUse
from tools.kinds.database.form import DatabaseForm
from tools.kinds.database.parameters import OWN_QUERY_SCHEMA, fixed_statement, implied_schema, is_argument
from tools.kinds.database.pool import pool
from tools.kinds.database.rows import DEFAULT_ROWS, MAX_ROWS, Rows
from tools.kinds.database.session import Session
from tools.kinds.database.sources import connection_use, file_source, server_source
from tools.kinds.database.statement import DIALECTS, MAX_QUERY_CHARACTERS, read_statement
from tools.names import SECRET_TO_BE_SET

# The server's own time limit is for when the worker is gone, so it falls just after the call's.
SERVER_GRACE_SECONDS = 0.25


class DatabaseKind(Kind):
    name = "database"
    label = "Database"
    summary = "Run read-only queries on PostgreSQL, MySQL, MariaDB or an SQLite file."
    form = DatabaseForm
    config_schema = {
        "type": "object",
        "properties": {
            "connection_secret": {"type": "string"},
            "file": {"type": "string", "minLength": 1, "maxLength": 255},
            "query": {"type": "string", "minLength": 1, "maxLength": MAX_QUERY_CHARACTERS},
        },
        "additionalProperties": False,
    }

    def prepare(self, definition: Definition) -> Runner:
        return partial(_run, definition.config)

    def complete(self, fields: JSONObject) -> JSONObject:
        config, schema = fields.get("config"), fields.get("input_schema") or {}
        if isinstance(config, dict) and isinstance(schema, dict) and not schema.get("properties"):
            with suppress(CallError):  # `check` reports it.
                if isinstance(config.get("query", ""), str):
                    return fields | {"input_schema": implied_schema(config)}
        return fields

    def check(self, definition: Definition, scope: Scope) -> None:
        config = definition.config
        if ("connection_secret" in config) == ("file" in config):
            raise Invalid.field("config", "Give either connection_secret or file.")
        if "connection_secret" in config:
            _check_secret_name(config["connection_secret"], scope)
        if "query" in config:
            _check_fixed_query(definition)
            return
        extra = definition.parameters.keys() - OWN_QUERY_SCHEMA["properties"].keys()
        if extra or "query" not in definition.parameters:
            message = "Without a fixed query, the parameters are query and, optionally, limit."
            raise Invalid.field("input_schema", message)

    def secret_uses(self, definition: Definition) -> set[SecretUse]:
        name = definition.config.get("connection_secret")
        return {connection_use(name)} if name else set()

    def hints(self, definition: Definition) -> Hints:
        return Hints(read_only=True)

    def describe(self, definition: Definition) -> str:
        config = definition.config
        source = config.get("file") or config.get("connection_secret")
        return f"{source}: {' '.join(config.get('query', 'any SELECT').split())[:120]}"


def _check_secret_name(name: str, scope: Scope) -> None:
    if name not in scope.secrets and not SECRET_TO_BE_SET.fullmatch(name):
        # It is not quoted, because it is often the URL itself.
        message = "Give the name of a secret that holds the database's URL, such as ORDERS_DATABASE_URL."
        raise Invalid.field("config.connection_secret", message)


def _check_fixed_query(definition: Definition) -> None:
    for found in re.finditer(r"\{\{\s*([A-Za-z_][\w.]*)\s*\}\}", definition.config["query"]):
        if found[1] in definition.parameters or not is_argument(found[1]):
            raise Invalid.field("config.query", f"Write :{found[1]}, without quotes, in place of {found[0]}.")
    try:
        names = fixed_statement(definition.config).names
    except CallError as error:
        raise Invalid.field("config.query", error.message) from None
    for name in filter(is_argument, names):
        if name not in definition.parameters:
            raise Invalid.field("config.query", f":{name} is not a parameter. Add it, or correct the name.")
    for name in definition.parameters:
        if name not in names:
            message = f"The parameter {name} is not used. Write :{name}, without quotes, or remove it."
            raise Invalid.field("config.query", message)


def _run(config: JSONObject, call: Call) -> JSON:
    if "query" in config:
        sql, limit = config["query"], MAX_ROWS
    else:
        sql, limit = call.arguments.get("query", ""), call.arguments.get("limit", DEFAULT_ROWS)
        if not isinstance(sql, str) or not isinstance(limit, int | float) or not 1 <= limit <= MAX_ROWS:
            raise CallError("tool_error", f"Send a SELECT as query, and a limit from 1 to {MAX_ROWS:,}.")
    call.detail["query"] = sql
    source = (
        file_source(config["file"], call)
        if "file" in config
        else server_source(config["connection_secret"], call)
    )
    call.metadata["database"] = DIALECTS[source.dialect]
    statement = read_statement(sql, source.dialect)
    if statement.slots and "query" not in config:
        raise CallError("tool_error", f"Write the value itself in place of :{statement.names[0]}.")
    values = {name: _value(name, call) for name in statement.names}
    rows = Rows(int(limit))

    def work(session: Session) -> None:
        session.begin(call.deadline.remaining() + SERVER_GRACE_SECONDS, rows.limit + 1)
        session.read(statement, values, rows)

    pool().run(source, call.deadline, work)
    return rows.result


def _value(name: str, call: Call) -> JSON:
    if is_argument(name):
        return call.arguments.get(name)
    scope, _, key = name.rpartition(".")
    value = (call.caller.context if scope == "context" else call.caller.agent_params).get(key)
    if value is None:  # Never NULL: such a value is usually what confines the query to one customer.
        message = f"This tool needs {name}, which the application that runs the agent did not set."
        raise CallError("tool_error", message, reason="missing context")
    return value
