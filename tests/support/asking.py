"""Sends one request from a table of routes, and sees what it changed."""

import json
import re
from contextlib import contextmanager
from typing import NamedTuple

from django.db import connection, transaction
from django.urls import URLResolver, get_resolver, resolve

from hive.api import api

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
WRITE = re.compile(r'\s*(INSERT|UPDATE|DELETE)\b[^"]*"(\w+)"')
DROPS_CACHES = 'UPDATE "workspaces_workspace" SET "revision"'
ADMITTED_CALLS = (
    "SELECT COUNT(*) FROM tools_execution "
    "WHERE workspace_id IN (%s, %s) AND error_code NOT IN ('not_allowed', 'unknown_tool')"
)
PLACEHOLDER = re.compile(r"\{([a-z_.]+)\}")


class Row(NamedTuple):
    request: str  # A method and a path, in which {tool} and the like stand for `Things`.
    access: tuple
    body: dict | str | None = None
    inert: bool = False  # It stores nothing, even for those who are let in.

    @property
    def method(self):
        return self.request.split()[0]

    @property
    def path(self):
        return self.request.split()[1]

    @property
    def is_api(self):
        return self.path.startswith(("/api/", "/mcp", "/metrics"))

    @property
    def takes_key(self):
        return self.path.startswith(("/api/v1/agent/", "/mcp"))

    @property
    def names(self):
        """The things that it is about."""
        return set(PLACEHOLDER.findall(f"{self.path} {self.body}")) - {"new", "url"}

    def filled(self, things):
        def fill(text):
            return PLACEHOLDER.sub(lambda found: found[0].format_map(things), text)

        return self._replace(request=fill(self.request), body=json.loads(fill(json.dumps(self.body))))

    def send(self, client, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        if self.method == "POST" and not self.is_api:
            return client.post(self.path, self.body, headers=headers)
        body = json.dumps(self.body) if isinstance(self.body, dict) else self.body or ""
        return client.generic(self.method, self.path, body, "application/json", headers=headers)


def content_of(response):
    return response.getvalue().decode(errors="replace") + str(response.headers)


def route_of(path):
    return resolve(path.partition("?")[0]).route


def all_routes(patterns=None, prefix=""):
    for pattern in patterns or get_resolver().url_patterns:
        route = prefix + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            yield from all_routes(pattern.url_patterns, route)
        else:
            yield route


def api_operations():
    """The method and route of each operation in the OpenAPI document."""
    for path, operations in api.get_openapi_schema()["paths"].items():
        yield from ((method.upper(), route_of(re.sub(r"\{\w+\}", "1", path))) for method in operations)


def _admitted_calls(workspaces):
    with connection.cursor() as cursor:  # Twice a request, so the ORM would take much of the tests' time.
        cursor.execute(ADMITTED_CALLS, workspaces)
        return cursor.fetchone()


@contextmanager
def changes_in(workspaces):
    """Collects what this thread commits, as in `UPDATE tools_tool`, and `RUN` if a call was admitted."""
    changes = set()

    def note(execute, sql, parameters, many, context):
        result = execute(sql, parameters, many, context)
        write = not sql.startswith(DROPS_CACHES) and WRITE.match(sql)
        if write and (write[1] == "INSERT" or context["cursor"].rowcount):
            transaction.on_commit(lambda: changes.add(f"{write[1]} {write[2]}"))
        return result

    before = _admitted_calls(workspaces)
    with connection.execute_wrapper(note):
        yield changes
    if _admitted_calls(workspaces) != before:
        changes.add("RUN")
