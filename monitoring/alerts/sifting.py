"""Finds the minutes that can matter to a rule, since a day of many tools has too many to read.

Only a window with enough errors or a slow call can cross a threshold. Hours are sifted first, then their minutes.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import chain
from math import inf

from hive.common.lanes import marks
from monitoring.alerts.conditions import fewest_errors
from monitoring.figures.reading import TABLE, Row, fetch, read, rollups
from monitoring.figures.sums import COUNTS, TIMINGS, Figures
from monitoring.figures.tiers import ENDED_HOURS, ENDED_MINUTES, HOUR, MINUTE, round_down, round_up
from monitoring.models import AlertRule

BATCH = 48 * HOUR  # Of one tool or several. Even with a call in every minute, that is soon read.
SIGNS = ("errors", "slowest_ms")
Stretch = tuple[int, int]
Stretches = dict[int, list[Stretch]]  # By tool.
Minutes = dict[int, Figures]  # By their start.


class Sieve:
    def __init__(self, rule: AlertRule, since: int, until: int) -> None:
        self._rule, self._since, self._until = rule, since, until
        self._reach = (rule.window_minutes - 1) * MINUTE  # From a window's first minute to its last.
        self._errors, self._limit = fewest_errors(rule), rule.latency_threshold_ms
        signs = {"errors > 0": self._errors, f"slowest_ms > {self._limit or 0:d}": self._limit}
        self._trouble = " OR ".join(sign for sign, watched in signs.items() if watched)

    def suspects(self, tool_ids: Container[int]) -> Iterator[Stretches]:
        """The hours to look into, in batches, from the tool with the most."""
        if not self._trouble:
            return
        whose = {"tool_id": self._rule.tool_id} if self._rule.tool_id else {"agent_id": ""}
        day = (ENDED_HOURS, round_down(self._since, HOUR), self._until)
        (rows,) = rollups(self._rule.workspace_id, [day], **whose)
        hours = self._sift(read([rows.narrowed(self._trouble)], "tool_id", "start", *SIGNS), HOUR)
        lengths = {pk: sum(end - start for start, end in hours[pk]) for pk in hours if pk in tool_ids}
        batch: Stretches = {}
        room = BATCH
        for pk in sorted(lengths, key=lengths.__getitem__, reverse=True):
            if batch and lengths[pk] > room:
                yield batch
                batch, room = {}, BATCH
            batch[pk], room = hours[pk], room - lengths[pk]
        if batch:
            yield batch

    def minutes_near_trouble(self, hours: Stretches) -> dict[int, Minutes]:
        """Every window that may cross a threshold is whole. What is left of another cannot cross one either."""
        troubles = self._sift(self._minutes_in(hours, SIGNS, self._trouble), MINUTE)
        near = {
            pk: merged([(start - self._reach, end + self._reach) for start, end in stretches])
            for pk, stretches in troubles.items()
        }
        minutes: dict[int, Minutes] = defaultdict(dict)
        for tool_id, start, *row in self._minutes_in(near, TIMINGS if self._limit else COUNTS):
            minutes[tool_id][start] = Figures.of_row(row)
        return minutes

    def _sift(self, troubled: list[Row], span: int) -> Stretches:
        """Stretches that hold each row with a slow call, and each run of rows with enough errors for one window."""
        reach, by_tool = round_up(self._reach, span), defaultdict(list)
        for tool_id, *row in sorted(troubled, key=tuple):
            by_tool[tool_id].append(row)
        found = defaultdict(list)
        for tool_id, rows in by_tool.items():
            oldest = errors = 0
            for start, more, slowest_ms in rows:
                errors += more
                while rows[oldest][0] < start - reach:
                    errors -= rows[oldest][1]
                    oldest += 1
                if errors >= (self._errors or inf):
                    found[tool_id].append((rows[oldest][0], start + span))
                elif slowest_ms > (self._limit or inf):
                    found[tool_id].append((start, start + span))
        return {tool_id: merged(stretches) for tool_id, stretches in found.items()}

    def _minutes_in(self, stretches: Stretches, columns: Sequence[str], where: str = "true") -> list[Row]:
        if not (places := [(pk, *stretch) for pk, own in stretches.items() for stretch in own]):
            return []
        return fetch(
            f"SELECT tool_id, start, {','.join(columns)} "
            f"FROM (VALUES {','.join(['(%s,%s,%s)'] * len(places))}) AS places CROSS JOIN {TABLE} "
            "WHERE tier = %s AND workspace_id = %s "
            f"AND tool_id = column1 AND start >= column2 AND start < column3 AND ({where})",
            [*chain.from_iterable(places), ENDED_MINUTES.code, self._rule.workspace_id],
        )

    def minutes_with_calls(self, tool_ids: list[int]) -> list[int]:
        if len(tool_ids) <= 1:
            return [
                row[1]
                for row in self._minutes_in({pk: [(self._since, self._until)] for pk in tool_ids}, COUNTS)
            ]
        # One row settles each minute, however many tools were called in it. `+ 0` keeps it to the right index.
        minutes = range(self._since, self._until, MINUTE)
        found = fetch(
            f"SELECT column1 FROM (VALUES {','.join(['(%s)'] * len(minutes))}) AS minutes WHERE ("
            f"SELECT start FROM {TABLE} WHERE tier = %s AND workspace_id = %s AND agent_id = '' "
            f"AND start = column1 AND tool_id + 0 IN ({marks(len(tool_ids))}) LIMIT 1) IS NOT NULL",
            [*minutes, ENDED_MINUTES.code, self._rule.workspace_id, *tool_ids],
        )
        return [start for (start,) in found]


def merged(stretches: list[Stretch]) -> list[Stretch]:
    """Those that touch become one."""
    joined: list[Stretch] = []
    for start, end in sorted(stretches):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined
