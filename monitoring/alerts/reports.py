"""What an alert says: its summary, its facts and its link to the calls."""

from django.utils import timezone

from hive.common.ids import new_id
from monitoring.alerts.conditions import SILENCE, Breach, breach_in_words, window_in_words
from monitoring.figures.sums import Figures
from monitoring.figures.windows import in_url
from monitoring.log.links import log_url
from monitoring.models import Alert, AlertRule
from tools.models import Tool


def new_alert(rule: AlertRule, tool: Tool | None, found: list[Breach], figures: Figures, since: int) -> Alert:
    summary = (
        f"{' and '.join(breach_in_words(breach, figures) for breach in found)} in {window_in_words(rule)}."
    )
    top_error = None
    for code, reason, calls in figures.commonest_reasons(1):
        summary += f" Top error: {reason} ({calls:,})."
        top_error = {"code": code, "reason": reason, "count": calls}
    return Alert(
        id=new_id("alert"),
        workspace_id=rule.workspace_id,
        rule=rule,
        tool=tool,
        fired_at=timezone.now(),
        summary=summary if summary.startswith("p95") else summary[0].upper() + summary[1:],
        link=_link(rule, tool, found, figures, since),
        facts={
            "rule_id": rule.pk,
            **found[0]._asdict(),
            "conditions": [breach._asdict() for breach in found],
            "window_minutes": rule.window_minutes,
            "executions": figures.calls,
            "errors": figures.errors,
            "top_error": top_error,
        },
    )


def _link(rule: AlertRule, tool: Tool | None, found: list[Breach], figures: Figures, since: int) -> str:
    calls = {"tool": tool and tool.pk, "source": "agents"}
    if found == [SILENCE]:
        return log_url(**calls)
    # A rule goes by when calls ended, and the log by when they were made.
    calls["since"] = in_url(since - figures.longest_ms / 1000)
    if found[0].metric.startswith("error"):
        return log_url(**calls, status="error")
    return log_url(**calls, min_latency_ms=rule.latency_threshold_ms)


def closed_link(link: str, resolved_at: float) -> str:
    """Without an end, later calls would bury those that an old alert was about."""
    return f"{link}&until={in_url(resolved_at + 1)}"
