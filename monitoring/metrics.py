"""What one member sees of their workspace, in Prometheus's text format."""

from collections.abc import Iterator
from datetime import datetime

from django.utils import timezone
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric

from hive.workspaces.models import Membership
from monitoring.directory import UNKNOWN, Directory
from monitoring.figures import histogram, tiers
from monitoring.figures.reading import figures_by, rollups
from monitoring.health import health_seen_by
from monitoring.models import Alert

BUCKETS_MS = [5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 25_000, 50_000, 100_000]


class MemberMetrics:
    """The counters come from the database, so they survive restarts, and every web process gives the same."""

    def __init__(self, member: Membership) -> None:
        self._member = member

    def collect(self) -> Iterator[Metric]:
        yield from self._calls()
        yield from self._machinery()

    def _calls(self) -> Iterator[Metric]:
        calls = CounterMetricFamily(
            "hive_executions", "Ended calls, without tests.", labels=["tool", "status"]
        )
        errors = CounterMetricFamily("hive_errors", "Failed calls.", labels=["tool", "code"])
        waits = CounterMetricFamily("hive_wait_seconds", "Time that calls spent queued.", labels=["tool"])
        latency = HistogramMetricFamily("hive_latency_seconds", "Time that calls ran.", labels=["tool"])
        rows = rollups(self._member.workspace_id, tiers.ALL_TIME, agent_id="")
        lifetime = figures_by(rows, "tool_id")
        for name, tool_id in sorted((Directory(self._member).live | {UNKNOWN: 0}).items()):
            if not (figures := lifetime.get(tool_id)):
                continue
            calls.add_metric([name, "success"], figures.successes)
            calls.add_metric([name, "error"], figures.errors)
            waits.add_metric([name], figures.wait_ms / 1000)
            for code, count in sorted(figures.reasons.items()):
                errors.add_metric([name, code], count)
            counts = histogram.counts_up_to(figures.latencies, BUCKETS_MS)
            buckets = [(str(limit / 1000), count) for limit, count in zip(BUCKETS_MS, counts, strict=True)]
            latency.add_metric([name], [*buckets, ("+Inf", figures.timed)], figures.run_ms / 1000)
        yield from (calls, errors, waits, latency)

    def _machinery(self) -> Iterator[Metric]:
        health = health_seen_by(self._member)
        pending = GaugeMetricFamily(
            "hive_pending_executions", "Calls that have not ended.", labels=["status"]
        )
        for status, count in health.pending.items():
            pending.add_metric([status], count)
        yield pending
        oldest = health.oldest_queued.created_at if health.oldest_queued else None
        firing = Alert.objects.visible_to(self._member).filter(resolved_at=None).count()
        for name, about, value in (
            ("workers", "Workers that are alive.", len(health.workers)),
            (
                "queue_messages",
                "Messages that wait for a worker, from all workspaces.",
                health.queue_messages,
            ),
            ("oldest_queued_seconds", "The age of the oldest queued call.", _age(oldest)),
            ("figures_lag_seconds", "How far the figures are behind the log.", _age(health.uncounted_since)),
            ("alerts_firing", "Alerts that have not resolved.", firing),
        ):
            yield GaugeMetricFamily(f"hive_{name}", about, value)


def _age(moment: datetime | None) -> float:
    return (timezone.now() - moment).total_seconds() if moment else 0
