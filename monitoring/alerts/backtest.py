"""How often a rule would have fired in the last 24 hours, replayed a minute at a time."""

import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, takewhile

from hive.workspaces.models import Membership
from monitoring.alerts.conditions import breaches
from monitoring.alerts.sifting import Minutes, Sieve, Stretch, merged
from monitoring.figures.sums import Figures
from monitoring.figures.tiers import DAY, MINUTE, round_down
from monitoring.models import AlertRule
from tools.models import Tool, Visibility


@dataclass(frozen=True)
class Backtest:
    since: int
    firings: list[Stretch]
    by_tool: list[tuple[str, int]]
    complete: bool  # False if the time ran out before the tools with the least trouble.


def backtest(rule: AlertRule, member: Membership, *, seconds: float) -> Backtest:
    until, window = time.monotonic() + seconds, rule.window_minutes * MINUTE
    last = round_down(time.time(), MINUTE)
    first = last - DAY
    sieve = Sieve(rule, first - window + MINUTE, last + MINUTE)
    tools = Tool.objects.visible_to(member)
    tools = tools.filter(pk=rule.tool_id) if rule.tool_id else tools
    names = dict(tools.values_list("pk", "name"))

    silences = []
    if rule.silence:
        heard = tools if rule.tool_id else tools.exclude(visibility=Visibility.PRIVATE)
        active = sieve.minutes_with_calls(list(heard.values_list("pk", flat=True)))
        silences = _replay(
            dict.fromkeys(active, Figures(calls=1)), first, last, window, lambda figures: not figures.calls
        )
    found: dict[str, list[Stretch]] = {}
    batches = deque(sieve.suspects(names))
    while batches:
        for tool_id, minutes in sieve.minutes_near_trouble(batches.popleft()).items():
            found[names[tool_id]] = _replay(
                minutes, first, last, window, lambda figures: bool(breaches(rule, figures))
            )
        if time.monotonic() > until:
            break
    firings = sorted(chain(silences, *found.values()))
    counts = Counter({name: len(stretches) for name, stretches in found.items() if stretches})
    # One tool has one alert, which goes on if its errors give way to silence.
    return Backtest(first, merged(firings) if rule.tool_id else firings, counts.most_common(), not batches)


def _replay(
    minutes: Minutes, first: int, last: int, window: int, crossed: Callable[[Figures], bool]
) -> list[Stretch]:
    """Looks only at the moments at which a minute enters or leaves the window."""
    moments = sorted({first, *minutes, *(start + window for start in minutes)})
    inside, peaks, stretches, began = Figures(), deque[tuple[int, int]](), [], None
    for moment in takewhile(lambda moment: moment <= last, moments):
        if leaving := minutes.get(moment - window):
            inside.shift(leaving, -1)
        if entering := minutes.get(moment):
            inside.shift(entering, 1)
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
