"""Test connection. It is a draft's test like any other, so grants and the address check apply."""

from hive.common.jsontext import JSONObject
from hive.workspaces.models import Membership
from tools.kinds.database.catalog import TABLES_QUERIES, describe_tables
from tools.models import Execution, Tool
from tools.testing import make_draft, run_test

SECONDS = 15


def probe(
    connection: JSONObject, *, by: Membership, tool: Tool | None, tables: bool
) -> tuple[Execution, str]:
    """The last execution and, if asked for, the tables and columns in words. `tool` is the one being edited."""
    name = tool.name if tool else "test_connection"
    definition = {"name": name, "kind": "database", "config": connection, "timeout_seconds": SECONDS}
    draft = make_draft(definition, by=by, tool=tool)
    execution = run_test(draft, {"query": "SELECT 1"}, by=by)
    if execution.error_code or not execution.metadata or not tables:
        return execution, ""
    database = execution.metadata["database"]
    execution = run_test(draft, {"query": TABLES_QUERIES[database], "limit": 1000}, by=by)
    return execution, describe_tables(database, execution.result) if execution.result else ""
