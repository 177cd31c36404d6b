"""A dashboard's calls by tool, by agent or by version. Only the rows on show are read in full."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.core.paginator import Paginator

from agents.models import Agent
from monitoring.dashboards.charts import sparkline
from monitoring.dashboards.lens import Lens
from monitoring.figures import tiers
from monitoring.figures.reading import counts_by, figures_by, read
from monitoring.figures.sums import TIMINGS, Figures

ROWS = 25
SHOWN_REASONS = 2
# A heading, and what it sorts by. Each puts first what most needs a look.
SORTS: dict[str, tuple[str, Callable[[Figures], float | None]]] = {
    "executions": ("Executions", lambda figures: figures.calls),
    "success": ("Success", lambda figures: figures.error_rate),
    "average": ("Average", lambda figures: figures.average_ms),
    "p95": ("p95", lambda figures: figures.p95),
    "errors": ("Errors", lambda figures: figures.errors),
}


class Subject(NamedTuple):
    label: str
    filters: dict[str, object]  # What finds its calls in the log.
    page: str = ""
    note: str = ""


@dataclass(frozen=True)
class Split:
    heading: str
    column: str
    family: list[tiers.Tier]
    within: dict[str, Any]
    subject: Callable[[Any], Subject | None]  # None for what the viewer may not see.
    prefix: str = ""  # Of its names in the query string, since a page can have two.


def by_tool(lens: Lens) -> Split:
    def subject(tool_id: int) -> Subject | None:
        if tool_id not in lens.directory:
            return None
        entry = lens.directory[tool_id]
        page = f"/tools/t/{entry.key}/stats" if entry.live else ""
        return Subject(entry.name, {"tool": entry.key}, page, "Deleted" * entry.deleted)

    if lens.agent_id:
        return Split("Tool", "tool_id", tiers.PART, {"agent_id": lens.agent_id}, subject)
    return Split("Tool", "tool_id", tiers.TOOL, {}, subject)


def by_agent(lens: Lens, tool_id: int) -> Split:
    names = dict(
        Agent.objects.filter(workspace_id=lens.request.member.workspace_id).values_list("pk", "name")
    )

    def subject(agent_id: str) -> Subject:
        if not agent_id:
            return Subject("Tests", {"source": "test"})
        if agent_id in names:
            return Subject(names[agent_id], {"agent": agent_id}, f"/agents/{agent_id}/stats")
        return Subject(agent_id, {"agent": agent_id}, note="Deleted")

    return Split("Agent", "agent_id", tiers.PART, {"tool_id": tool_id}, subject)


def by_version(tool_id: int, latest: int) -> Split:
    def subject(version: int) -> Subject:
        label = f"Version {version}" if version else "No saved version"
        return Subject(label, {"version": version}, note="Newest" * (version == latest))

    return Split("Version", "version", tiers.PART, {"tool_id": tool_id}, subject, "version_")


def table(lens: Lens, split: Split) -> dict[str, Any]:
    asked = lens.request.GET.get(f"{split.prefix}sort", "")
    sort = asked.removeprefix("-") if asked.removeprefix("-") in ("name", *SORTS) else "executions"
    reverse, pieces = asked.startswith("-"), lens.window.pieces(split.family)
    everything = lens.rollups(pieces, **split.within or {"agent_id": ""})
    ranking = (
        figures_by(everything, split.column, TIMINGS)
        if sort == "p95"
        else counts_by(everything, split.column)
    )
    subjects = {key: subject for key in ranking if (subject := split.subject(key))}
    keys = sorted(subjects, key=lambda key: subjects[key].label.lower(), reverse=reverse and sort == "name")
    if sort != "name":
        values = {key: SORTS[sort][1](ranking[key]) for key in keys}
        keys.sort(key=lambda key: (values[key] is None, (values[key] or 0) * (1 if reverse else -1)))
    page = Paginator(keys, ROWS).get_page(lens.request.GET.get(f"{split.prefix}page"))

    shown = split.within | {split.column: list(page)}
    figures, sparks = figures_by(lens.rollups(pieces, **shown), split.column), _sparklines(lens, split, shown)
    return {
        "heading": split.heading,
        "headers": _headers(lens, split, sort, reverse),
        "rows": [_row(lens, subjects[key], figures[key]) | {"spark": sparks.get(key)} for key in page],
        "called": subjects.keys(),
        "page": page,
        "previous": page.has_previous() and _changed(lens, split, page=page.number - 1),
        "next": page.has_next() and _changed(lens, split, page=page.number + 1),
    }


def _headers(lens: Lens, split: Split, sort: str, reverse: bool) -> list[dict[str, str]]:
    headers = []
    for name, label in {"name": split.heading, **{name: label for name, (label, _) in SORTS.items()}}.items():
        rises = (name in ("name", "success")) != reverse
        order = ("ascending" if rises else "descending") if name == sort else ""
        link = _changed(lens, split, sort=f"-{name}" if name == sort and not reverse else name, page=1)
        headers.append({"name": name, "label": label, "order": order, "link": link})
    return headers


def _changed(lens: Lens, split: Split, **changes: object) -> str:
    query = lens.request.GET.copy()
    for name, value in changes.items():
        query[split.prefix + name] = str(value)
    return f"{lens.request.path}?{query.urlencode()}#{split.prefix}split"


def _row(lens: Lens, subject: Subject, figures: Figures) -> dict[str, Any]:
    reasons = figures.commonest_reasons(SHOWN_REASONS)
    return {
        "subject": subject,
        "figures": figures,
        "links": links(lens, figures, **subject.filters),
        "reasons": [
            (reason, lens.link(**subject.filters, status="error", error=reason.code, reason=reason.reason))
            for reason in reasons
        ],
        "other_errors": figures.errors - sum(reason.calls for reason in reasons),
    }


def links(lens: Lens, figures: Figures, **filters: object) -> dict[str, str]:
    return {
        "calls": lens.link(**filters),
        "errors": lens.link(**filters, status="error"),
        "p95": slow_link(lens, figures.p95, **filters),
    }


def slow_link(lens: Lens, percentile: int | None, **filters: object) -> str:
    """The calls that took about this long or longer. The estimate may be a little above all of them."""
    return lens.link(**filters, min_latency_ms=percentile and int(percentile * 0.95))


def _sparklines(lens: Lens, split: Split, shown: dict[str, Any]) -> dict[Any, dict[str, Any]]:
    window = lens.window
    pieces = window.pieces(split.family, longest=window.bar)
    first = tiers.round_down(window.since, window.bar)
    counts: dict[Any, dict[int, tuple[int, int]]] = defaultdict(dict)
    for key, start, calls, errors in read(
        lens.rollups(pieces, **shown), split.column, "start", "calls", "errors"
    ):
        before = counts[key].get(slot := (start - first) // window.bar, (0, 0))
        counts[key][slot] = before[0] + calls, before[1] + errors
    slots = tiers.round_up(window.until - first, window.bar) // window.bar
    return {key: sparkline(slots, own) for key, own in counts.items()}
