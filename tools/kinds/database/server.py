"""A database server's URL. Drivers are given its parts, never the URL, whose options could do anything."""

from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import parse_qsl, unquote, urlsplit

from tools.errors import CallError

SCHEMES = {"postgres": "postgres", "postgresql": "postgres", "mysql": "mysql", "mariadb": "mysql"}
DEFAULT_PORTS = {"postgres": 5432, "mysql": 3306}
TLS_OPTIONS = {"sslmode", "ssl-mode", "ssl_mode", "ssl"}
TLS_MODES = {
    **dict.fromkeys(["disable", "disabled", "false"], "disable"),
    **dict.fromkeys(["allow", "prefer", "preferred"], "prefer"),
    **dict.fromkeys(["require", "required", "true"], "require"),
    "verify-ca": "verify-ca",
    **dict.fromkeys(["verify-full", "verify-identity"], "verify-full"),
}
# Hosting providers add these to the URLs that they hand out. Hive sets each for itself.
IGNORED_OPTIONS = {"application_name", "charset", "client_encoding", "connect_timeout", "pgbouncer"}
POSTGRES_OPTIONS = {"channel_binding", "schema"}
EXAMPLE = "postgresql://user:password@host:5432/database"


@dataclass(frozen=True)
class Server:
    dialect: str
    host: str
    port: int
    database: str
    user: str
    password: str = field(repr=False)
    tls: str
    options: tuple[tuple[str, str], ...]

    @property
    def authority(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@lru_cache(maxsize=256)
def parse_server(url: str) -> Server:
    """No error quotes the URL: with an unescaped password, any part of it may be the password."""
    escape = "Percent-encode any / ? # [ or ] in the password."
    try:
        parts = urlsplit(url.strip())
        host, port = unquote(parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        raise _invalid(f"its host or port cannot be read. {escape}") from None
    dialect = SCHEMES.get(parts.scheme.partition("+")[0])  # SQLAlchemy adds a driver's name.
    if dialect is None:
        raise _invalid("it must start with postgresql:// or mysql://. Upload an SQLite database as a file.")
    if not host or host[0] in "/@" or "," in host:
        raise _invalid("it must name one host, and cannot name a socket.")
    if not parts.username or parts.fragment:
        raise _invalid(f"it must name a user. {escape}")
    user, password, database = map(unquote, (parts.username, parts.password or "", parts.path[1:]))
    if "\x00" in unquote(url):
        raise _invalid("it holds a null character.")
    tls, options = "prefer", []
    for name, value in parse_qsl(parts.query):
        if name.lower() in TLS_OPTIONS:
            if not (tls := TLS_MODES.get(value.lower().replace("_", "-"), "")):
                raise _invalid("sslmode must be disable, prefer, require, verify-ca or verify-full.")
        elif dialect == "postgres" and name in POSTGRES_OPTIONS:
            options.append((name, value))
        elif name not in IGNORED_OPTIONS:
            raise _invalid(
                "it has an option that Hive does not take. Keep only sslmode and, for PostgreSQL, schema and "
                "channel_binding. The operator can add a certificate authority with HIVE_CA_BUNDLE."
            )
    return Server(
        dialect, host, port or DEFAULT_PORTS[dialect], database, user, password, tls, tuple(options)
    )


def _invalid(why: str) -> CallError:
    message = f"The connection secret is not a URL like {EXAMPLE}: {why}"
    return CallError("tool_error", message, reason="invalid url")
