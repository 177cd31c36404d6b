"""What each database's connection offers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from hive.common.jsontext import JSON
from tools.errors import CallError
from tools.kinds.database.rows import Rows
from tools.kinds.database.server import Server
from tools.kinds.database.statement import Statement

CONNECT_SECONDS = 10
CANCEL_SECONDS = 1
# A database with both tables is Hive's own, or a copy of it, whatever name or address leads there.
HIVE_TABLES = "('tools_toolversion', 'workspaces_membership')"


class Session(ABC):
    @abstractmethod
    def begin(self, seconds: float, max_rows: int) -> None:
        """Make the next query read-only and give it a time limit. Raises Stale if the connection is lost."""

    @abstractmethod
    def read(self, statement: Statement, values: Mapping[str, JSON], rows: Rows) -> None:
        """Run the query into `rows`, or raise a CallError."""

    @abstractmethod
    def reset(self) -> bool:
        """Forget what the query did. False if the session cannot be used again."""

    @abstractmethod
    def abort(self) -> None:
        """From another thread: end the query on the server, and make the waiting method raise."""

    @abstractmethod
    def close(self) -> None: ...


class Stale(CallError):
    def __init__(self, cause: str) -> None:
        message = f"The database would not start a read-only query: {cause}"
        super().__init__("upstream_error", message, reason="connection broken")


def query_failed(cause: str, reason: str = "query failed") -> CallError:
    return CallError("upstream_error", f"The database answered: {cause[:2000]}", reason=reason)


def not_connected(server: Server, cause: str) -> CallError:
    message = f"Could not connect to the database at {server.authority}: {cause.rstrip('.')}. Check its URL."
    return CallError("upstream_error", message, reason="connection failed")


def hives_own() -> CallError:
    message = "This account can read Hive's own database, which no tool may. Use another database or account."
    return CallError("blocked_host", message, reason="hive's own database")
