from functools import cache

from django.utils.module_loading import import_string

from tools.kinds.base import Kind

KINDS = {
    "http": "tools.kinds.http.HttpKind",
    "javascript": "tools.kinds.javascript.JavaScriptKind",
    "python": "tools.kinds.python.PythonKind",
    "database": "tools.kinds.database.DatabaseKind",
    "webhook": "tools.kinds.webhook.WebhookKind",
    "mcp": "tools.kinds.mcp.McpKind",
    "builtin": "tools.builtins.kind.BuiltinKind",
}


@cache
def kind_named(name: str) -> Kind:
    """A kind is imported on first use, so that a process pays only for the kinds that it runs."""
    return import_string(KINDS[name])()


def creatable_kinds() -> list[Kind]:
    return [kind for kind in map(kind_named, KINDS) if kind.form]
