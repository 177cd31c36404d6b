from functools import lru_cache
from urllib.parse import quote_plus


def log_url(**filters: object) -> str:
    """The log's page with these filters, of which the empty ones are left out."""
    query = "&".join([_pair(name, value) for name, value in filters.items() if value not in (None, "")])
    return f"/executions?{query}" if query else "/executions"


@lru_cache(maxsize=1024)  # A dashboard has hundreds of links, made of the same few pairs.
def _pair(name: str, value: object) -> str:
    return f"{name}={quote_plus(str(value), safe=':')}"
