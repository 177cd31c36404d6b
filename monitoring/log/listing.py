"""Calls as the log's pages show them."""

from typing import Any

from django.db.models import TextField
from django.db.models.functions import Substr
from django.utils import timezone

from hive.workspaces.models import Membership
from tools.models import Execution

PREVIEW = 120
MAX_DESCENDANTS = 200
SHOWN = (
    "id",
    "status",
    "tool_name",
    "version",
    "agent_name",
    "source",
    "created_at",
    "finished_at",
    "latency_ms",
)


def log_rows(ids: list[str]) -> list[dict[str, Any]]:
    calls = Execution.objects.filter(id__in=ids).order_by("-id")
    preview = Substr("arguments", 1, PREVIEW, output_field=TextField())
    rows = list(calls.values(*SHOWN, "error_reason", "parent_id", preview=preview))
    for row in rows:
        if not row["finished_at"]:  # Its arguments are not redacted yet.
            row["preview"] = ""
    return rows


def waterfall(execution: Execution, member: Membership) -> list[dict[str, Any]]:
    """The call and all that it called, each under its parent, placed along the time that they took."""
    visible = Execution.objects.visible_to(member).without_payloads()
    children: dict[str, list[Execution]] = {}
    level, room = [execution], MAX_DESCENDANTS
    while level and room:
        level = list(visible.filter(parent_id__in=[call.id for call in level], parent_id__gt="")[:room])
        room -= len(level)
        for call in sorted(level, key=lambda call: call.id):
            children.setdefault(call.parent_id, []).append(call)
    if not children:
        return []
    now = timezone.now()
    origin = execution.started_at or execution.created_at
    whole = max(((execution.finished_at or now) - origin).total_seconds(), 0.001)

    def rows(call: Execution, depth: int) -> list[dict[str, Any]]:
        began = call.started_at or call.created_at
        left = min(max((began - origin).total_seconds() / whole, 0), 0.99)
        width = min(max(((call.finished_at or now) - began).total_seconds() / whole, 0.01), 1 - left)
        row = {"call": call, "indent": range(depth), "x": f"{left:.2%}", "width": f"{width:.2%}"}
        return [row, *(below for child in children.get(call.id, []) for below in rows(child, depth + 1))]

    return rows(execution, 0)
