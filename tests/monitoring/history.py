"""Calls with chosen times and outcomes, written straight into the log."""

import secrets
from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

from django.utils import timezone

from hive.common.ids import first_id_at
from monitoring.figures.fold import fold_batch, uncounted
from tests.support import eventually
from tools.models import Execution, Tool


def add_tool(team, name="quote", by=None, url="http://127.0.0.1", **fields):
    config = {"method": "GET", "url": f"{url}/{name}"}
    (by or team.owner).api.add_tool(name=name, description="A quote.", kind="http", config=config, **fields)
    return Tool.objects.live(team.workspace.pk).get(name=name)


def call(tool, ago=0, error="", **fields):
    """Unsaved. `ago` is in seconds, and `error` is a reason."""
    made = timezone.now() - timedelta(seconds=ago)
    values = {
        "id": first_id_at("exec", made) + secrets.token_hex(6),
        "workspace_id": tool.workspace_id,
        "tool_id": tool.pk,
        "tool_name": tool.name,
        "version": 1,
        "user_id": tool.author_id,
        "source": "api",
        "status": "error" if error else "success",
        "error_code": error and "upstream_error",
        "error_reason": error,
        "latency_ms": 10,
        "wait_ms": 1,
        "arguments": {},
        **dict.fromkeys(("created_at", "deadline", "started_at", "finished_at"), made),
    }
    return Execution(**values | fields)


def record(*calls):
    """Returns once they are in the figures."""
    Execution.objects.bulk_create(calls)
    settle(calls[0].workspace_id)
    return calls


def settle(workspace_id):
    eventually(lambda: not fold_batch() and not uncounted(workspace_id).exists())


def stats(person, **query):
    return {row["tool"]: row for row in person.api.ok("GET", "/stats", params=query)["items"]}


def logged(person, **query):
    return [
        item["id"] for item in person.api.ok("GET", "/executions", params={"limit": 1000} | query)["items"]
    ]


def behind(person, link):
    """The calls that a link to the log finds."""
    return logged(person, **dict(parse_qsl(urlsplit(link).query)))
