"""What is known about a set of calls."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from hive.common import jsontext
from monitoring.figures import histogram

# Callers and upstreams choose these labels, so a row keeps only so many.
MAX_LABELS = 100


class Reason(NamedTuple):
    code: str
    reason: str
    calls: int


@dataclass(slots=True)
class Figures:
    calls: int = 0
    errors: int = 0
    timed: int = 0
    run_ms: int = 0
    wait_ms: int = 0
    result_bytes: int = 0
    slowest_ms: int = 0
    latencies: int = 0
    largest_result: int = 0
    reasons: dict[str, int] = field(default_factory=dict)  # By the code, a space and the reason.
    parameters: dict[str, int] = field(default_factory=dict)  # How often each one was wrong.
    longest_ms: int = 0  # From being made to ending, with all its waiting.

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[Any]]) -> "Figures":
        """The sum of rows that start with the first of COLUMNS."""
        columns = zip(*rows, strict=True)
        values: list[Any] = [add(column) for add, column in zip(_ADDERS, columns, strict=False)]
        return cls(*values)

    @classmethod
    def of_row(cls, row: Sequence[Any]) -> "Figures":
        """A quicker way for one row of COUNTS or TIMINGS."""
        figures = cls(*row)
        if len(row) == len(TIMINGS):
            figures.latencies = histogram.unpack(row[-1])
        return figures

    def as_row(self) -> tuple[Any, ...]:
        return (
            *(self.calls, self.errors, self.timed, self.run_ms, self.wait_ms, self.result_bytes),
            *(self.slowest_ms, histogram.pack(self.latencies), self.largest_result),
            *(_encode(self.reasons), _encode(self.parameters), self.longest_ms),
        )

    def add(self, other: "Figures", *, labels: bool = True) -> None:
        self.shift(other, 1)
        self.slowest_ms = max(self.slowest_ms, other.slowest_ms)
        self.largest_result = max(self.largest_result, other.largest_result)
        self.longest_ms = max(self.longest_ms, other.longest_ms)
        if labels and other.errors:
            _add_counts(self.reasons, other.reasons)
            _add_counts(self.parameters, other.parameters)

    def remove(self, other: "Figures") -> None:
        """For figures of TIMINGS. If the slowest call may have been the other's, the next is estimated."""
        self.shift(other, -1)
        if other.slowest_ms >= self.slowest_ms:
            self.slowest_ms = histogram.slowest(self.latencies)

    def shift(self, other: "Figures", sign: int) -> None:
        """Adds or takes away all that is a sum."""
        self.calls += sign * other.calls
        self.errors += sign * other.errors
        self.timed += sign * other.timed
        self.run_ms += sign * other.run_ms
        self.wait_ms += sign * other.wait_ms
        self.result_bytes += sign * other.result_bytes
        self.latencies += sign * other.latencies

    @property
    def successes(self) -> int:
        return self.calls - self.errors

    @property
    def success_rate(self) -> float | None:
        return _ratio(self.successes, self.calls)

    @property
    def error_rate(self) -> float | None:
        return _ratio(self.errors, self.calls)

    @property
    def average_ms(self) -> float | None:
        return _ratio(self.run_ms, self.timed)

    @property
    def average_wait_ms(self) -> float | None:
        return _ratio(self.wait_ms, self.timed)

    @property
    def average_result(self) -> float | None:
        return _ratio(self.result_bytes, self.successes)

    def percentile(self, percent: int) -> int | None:
        """By nearest rank."""
        if not self.timed:
            return None
        rank = -(-self.timed * percent // 100)
        if rank == self.timed:
            return self.slowest_ms
        return min(histogram.at_rank(self.latencies, rank), self.slowest_ms)

    @property
    def p50(self) -> int | None:
        return self.percentile(50)

    @property
    def p95(self) -> int | None:
        return self.percentile(95)

    @property
    def p99(self) -> int | None:
        return self.percentile(99)

    def commonest_reasons(self, limit: int = 20) -> list[Reason]:
        ranked = sorted(self.reasons.items(), key=lambda item: (-item[1], item[0]))[:limit]
        return [Reason(label.partition(" ")[0], label.partition(" ")[2], calls) for label, calls in ranked]


def total(parts: Iterable[Figures]) -> Figures:
    whole = Figures()
    for part in parts:
        whole.add(part)
    return whole


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _add_counts(counts: dict[str, int], more: dict[str, int], times: int = 1) -> None:
    for label, count in more.items():
        counts[label] = counts.get(label, 0) + count * times


def _encode(counts: dict[str, int]) -> str:
    if len(counts) > MAX_LABELS:
        counts = dict(Counter(counts).most_common(MAX_LABELS))
    return jsontext.dumps(counts) if counts else ""


def _decode_all(texts: Iterable[str]) -> dict[str, int]:
    counts: dict[str, int] = {}
    if alike := Counter(filter(None, texts)):
        for more, rows in zip(jsontext.loads(f"[{','.join(alike)}]"), alike.values(), strict=True):
            _add_counts(counts, more, rows)
    return counts


def _unpack_all(stored: Iterable[bytes]) -> int:
    return sum(map(histogram.unpack, stored))


_ADDERS: list[Any] = [*[sum] * 6, max, _unpack_all, max, _decode_all, _decode_all, max]
# A reader asks for as many of the columns as it needs.
COLUMNS = tuple(column.name for column in fields(Figures))
SUMS, COUNTS, TIMINGS = COLUMNS[:6], COLUMNS[:2], COLUMNS[:8]
