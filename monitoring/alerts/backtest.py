"""How often a rule would have fired in the last 24 hours, replayed a minute at a time."""

import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile

from django.db.models import Count, Q, QuerySet

from hive.workspaces.models import Membership
from monitoring.alerts.conditions import breaches
from monitoring.figures import tiers
from monitoring.figures.reading import read, rollups, sum_by
from monitoring.figures.sums import COUNTS, TIMINGS, Figures
from monitoring.figures.tiers import DAY, MINUTE
from monitoring.models import AlertRule, Rollup
from tools.models import Tool, Visibility

MAX_ROWS = 20_000  # Past this, some tools are left out, so that the form stays quick.
Stretch = tuple[int, int]


@dataclass(frozen=True)
class Backtest:
    since: int
    firings: list[Stretch]
    by_tool: list[tuple[str, int]]
    complete: bool


def backtest(rule: AlertRule, member: Membership) -> Backtest:
    last = tiers.round_down(time.time(), MINUTE)
    first, window = last - DAY + MINUTE, rule.window_minutes * MINUTE
    tools = Tool.objects.visible_to(member)
    tools = tools.filter(pk=rule.tool_id) if rule.tool_id else tools
    names = dict(tools.values_list("pk", "name"))
    where = {"tool_id": rule.tool_id} if rule.tool_id else {"agent_id": ""}
    (rows,) = rollups(rule.workspace_id, [(tiers.ENDED[1], first - window + MINUTE, tiers.FOREVER)], **where)

    suspects, complete = _suspects(rule, rows, names)
    minutes = defaultdict(list)
    columns = TIMINGS if rule.latency_threshold_ms else COUNTS
    for tool_id, *row in read([rows.filter(tool_id__in=suspects)], "tool_id", "start", *columns):
        minutes[tool_id].append(row)
    found = {
        names[tool_id]: _replay(
            sum_by(own), first, last, window, lambda figures: bool(breaches(rule, figures))
        )
        for tool_id, own in minutes.items()
    }
    firings = [stretch for stretches in found.values() for stretch in stretches]
    if rule.silence:
        heard = tools if rule.tool_id else tools.exclude(visibility=Visibility.PRIVATE)
        starts = rows.filter(tool_id__in=heard.values("pk")).values_list("start", flat=True).distinct()
        active = {start: Figures(calls=1) for start in starts}
        firings += _replay(active, first, last, window, lambda figures: not figures.calls)
    counts = Counter({name: len(stretches) for name, stretches in found.items() if stretches})
    return Backtest(first, sorted(firings), counts.most_common(), complete)


def _suspects(rule: AlertRule, rows: QuerySet[Rollup], names: dict[int, str]) -> tuple[list[int], bool]:
    """The tools that had an error or a slow call, those with the most first, and whether that is all of them."""
    trouble = Q(errors__gt=0) if rule.error_threshold or rule.error_rate_threshold else Q()
    if rule.latency_threshold_ms:
        trouble |= Q(slowest_ms__gt=rule.latency_threshold_ms)
    if not trouble:
        return [], True
    counted = rows.values_list("tool_id").annotate(rows=Count("start"), bad=Count("start", filter=trouble))
    chosen: list[int] = []
    room = MAX_ROWS
    for tool_id, size, _ in counted.filter(bad__gt=0).order_by("-bad"):
        if tool_id in names:
            if (room := room - size) < 0:
                return chosen, False
            chosen.append(tool_id)
    return chosen, True


def _replay(
    minutes: dict[int, Figures], first: int, last: int, window: int, crossed: Callable[[Figures], bool]
) -> list[Stretch]:
    """Looks only at the moments at which a minute enters or leaves the window."""
    moments = sorted({first, *minutes, *(start + window for start in minutes)})
    inside, peaks, stretches, began = Figures(), deque[tuple[int, int]](), [], None
    for moment in takewhile(lambda moment: moment <= last, moments):
        if leaving := minutes.get(moment - window):
            inside.remove(leaving)
        if entering := minutes.get(moment):
            inside.add(entering)
            while peaks and peaks[-1][1] <= entering.slowest_ms:
                peaks.pop()
            peaks.append((moment, entering.slowest_ms))
        if peaks and peaks[0][0] <= moment - window:
            peaks.popleft()
        inside.slowest_ms = peaks[0][1] if peaks else 0
        if moment >= first and crossed(inside):
            began = began or moment
        elif began:
            stretches.append((began, moment))
            began = None
    return [*stretches, (began, last + MINUTE)] if began else stretches
