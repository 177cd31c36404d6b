from django.http import HttpResponse
from ninja import Field, Query, Router, Schema

from hive.common.api import Paging, documented, json_response, list_schema
from hive.common.errors import Invalid
from hive.common.jsontext import JSONObject
from hive.common.validation import object_schema
from hive.workspaces.api_auth import ApiRequest
from monitoring.directory import Directory, Entry
from monitoring.figures import tiers
from monitoring.figures.reading import counts_by, figures_by, rollups
from monitoring.figures.sums import Figures
from monitoring.figures.windows import DEFAULT_WINDOW, Window, WindowName, in_url
from monitoring.log.filters import Moment, aware

router = Router(tags=["Executions"])
_TEXT, _COUNT, _FIGURE = {"type": "string"}, {"type": "integer"}, {"type": ["number", "null"]}
_ROW = {
    "tool": _TEXT,
    "deleted": {"type": "boolean"},
    "executions": _COUNT,
    "error_count": _COUNT,
    **dict.fromkeys(("success_rate", "avg_latency_ms", "p50_ms", "p95_ms", "p99_ms"), _FIGURE),
    **dict.fromkeys(("avg_wait_ms", "avg_result_bytes"), _FIGURE),
    "errors": {"type": "array", "items": object_schema({"code": _TEXT, "reason": _TEXT, "count": _COUNT})},
}
STATS_SCHEMA = list_schema(object_schema(_ROW))
STATS_SCHEMA["properties"] |= {"since": _TEXT, "until": {"type": ["string", "null"]}}


class Period(Schema):
    window: WindowName = DEFAULT_WINDOW
    since: Moment | None = Field(None, description="In place of `window`. Rounded down to the hour.")
    until: Moment | None = Field(None, description="With `since`. Rounded up to the hour.")
    tests: bool = Field(False, description="Count test runs too.")


@router.get("/stats", **documented(returns=STATS_SCHEMA))
def stats(request: ApiRequest, period: Query[Period], paging: Query[Paging]) -> HttpResponse:
    """Figures for each tool that was called, by name. `since` and `until` select the same calls in the log."""
    workspace_id, directory, pieces = request.auth.workspace_id, Directory(request.auth), _pieces(period)
    called = counts_by(rollups(workspace_id, pieces, tests=period.tests, agent_id=""), "tool_id")
    entries = {f"{directory[pk].label} {pk}": directory[pk] for pk in called if pk in directory}
    ahead = sorted(cursor for cursor in entries if cursor > (paging.cursor or ""))
    page = [entries[cursor] for cursor in ahead[: paging.limit]]
    ids = [entry.id for entry in page]
    figures = figures_by(rollups(workspace_id, pieces, tests=period.tests, tool_id=ids), "tool_id")
    return json_response(
        {
            "items": [_present(entry, figures[entry.id]) for entry in page if entry.id in figures],
            "next": ahead[paging.limit - 1] if len(ahead) > paging.limit else None,
            "since": in_url(min(since for _, since, _ in pieces)),
            "until": in_url(max(until for _, _, until in pieces)) if period.until else None,
        }
    )


def _pieces(period: Period) -> list[tiers.Piece]:
    if not period.since:
        if period.until:
            raise Invalid.field("since", "is required with until.")
        return Window.named(period.window).pieces(tiers.TOOL)
    since = tiers.round_down(max(aware(period.since).timestamp(), 0), tiers.HOUR)
    until = tiers.round_up(aware(period.until).timestamp(), tiers.HOUR) if period.until else tiers.FOREVER
    if until <= since:
        raise Invalid.field("since", "must be before until.")
    return tiers.cover(tiers.TOOL, since, until)


def _present(entry: Entry, figures: Figures) -> JSONObject:
    return {
        "tool": entry.label,
        "deleted": entry.deleted,
        "executions": figures.calls,
        "error_count": figures.errors,
        "success_rate": figures.success_rate,
        "avg_latency_ms": figures.average_ms,
        "p50_ms": figures.p50,
        "p95_ms": figures.p95,
        "p99_ms": figures.p99,
        "avg_wait_ms": figures.average_wait_ms,
        "avg_result_bytes": figures.average_result,
        "errors": [
            {"code": code, "reason": reason, "count": calls}
            for code, reason, calls in figures.commonest_reasons()
        ],
    }
