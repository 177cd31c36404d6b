"""What a rule watches for, and how that reads."""

from typing import NamedTuple

from hive.templatetags.ui import ms, number, percent
from monitoring.figures.sums import Figures
from monitoring.models import AlertRule, Statistic


class Breach(NamedTuple):
    metric: str
    value: float
    threshold: float


SILENCE = Breach("calls", 0, 0)


def breaches(rule: AlertRule, figures: Figures) -> list[Breach]:
    """A count or a rate fires on reaching its threshold, and a latency on passing it."""
    found = []
    if rule.error_threshold and figures.errors >= rule.error_threshold:
        found.append(Breach("errors", figures.errors, rule.error_threshold))
    limit = rule.error_rate_threshold
    if limit and figures.calls >= rule.min_calls and (rate := figures.error_rate or 0) >= limit:
        found.append(Breach("error_rate", rate, limit))
    # No statistic is above the slowest call, so most figures need no percentile worked out.
    limit = rule.latency_threshold_ms
    if limit and figures.slowest_ms > limit and (value := _latency(rule, figures)) > limit:
        found.append(Breach(f"{rule.latency_statistic}_latency_ms", value, limit))
    return found


def fewest_errors(rule: AlertRule) -> int | None:
    """With fewer in its window, neither the count nor the rate is reached. None if it watches neither."""
    rate = rule.error_rate_threshold
    by_rate = max(int(rate * rule.min_calls), 1) if rate else None
    return min(filter(None, [rule.error_threshold, by_rate]), default=None)


def _latency(rule: AlertRule, figures: Figures) -> float:
    if rule.latency_statistic == Statistic.MAXIMUM:
        return figures.slowest_ms
    return (figures.p95 if rule.latency_statistic == Statistic.P95 else figures.average_ms) or 0


def breach_in_words(breach: Breach, figures: Figures) -> str:
    metric, value, threshold = breach
    if breach == SILENCE:
        return "no calls"
    if metric == "errors":
        return f"{_count(figures.errors, 'error')} (threshold {number(threshold)})"
    if metric == "error_rate":
        return f"{percent(value)} of {_count(figures.calls, 'call')} failed (threshold {percent(threshold)})"
    return f"{metric.removesuffix('_latency_ms')} latency {ms(value)} (threshold {ms(threshold)})"


def describe(rule: AlertRule) -> str:
    parts = [
        rule.error_threshold and _count(rule.error_threshold, "error"),
        rule.error_rate_threshold and f"{percent(rule.error_rate_threshold)} of calls failing",
        rule.latency_threshold_ms
        and f"{rule.latency_statistic} latency over {ms(rule.latency_threshold_ms)}",
        rule.silence and "no calls",
    ]
    return f"{' or '.join(part for part in parts if part)} in {window_in_words(rule)}"


def window_in_words(rule: AlertRule) -> str:
    hours, minutes = divmod(rule.window_minutes, 60)
    return _count(rule.window_minutes, "minute") if minutes else _count(hours, "hour")


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
