from urllib.parse import urlencode


def log_url(**filters: object) -> str:
    """The log's page with these filters, of which the empty ones are left out."""
    query = urlencode({name: value for name, value in filters.items() if value not in (None, "")}, safe=":")
    return f"/executions?{query}" if query else "/executions"
