"""Compares each rule with the figures. Every change is conditional, so two runs at once say nothing twice."""

import time
from collections import defaultdict
from contextlib import suppress

from django.db import IntegrityError, transaction
from django.utils import timezone

from hive.common.ids import first_id_at, new_id
from monitoring.alerts import messages
from monitoring.alerts.conditions import SILENCE, Breach, breaches, window_in_words
from monitoring.alerts.delivery import new_delivery
from monitoring.alerts.permissions import is_private, may_hear
from monitoring.figures import tiers
from monitoring.figures.fold import uncounted
from monitoring.figures.reading import figures_by, rollups
from monitoring.figures.sums import Figures
from monitoring.figures.windows import as_datetime, in_url
from monitoring.log.links import log_url
from monitoring.models import Alert, AlertRule
from tools.execution.sweep import delete_in_batches
from tools.models import Source, Tool

ToolId = int | None


def evaluate(now: float | None = None, **only: object) -> None:
    # Read before the figures, so that an alert is never resolved on figures that are older than it.
    alerts = Alert.objects.filter(resolved_at=None, **only).select_related("tool")
    firing: dict[str | None, list[Alert]] = defaultdict(list)
    for alert in alerts:
        firing[alert.rule_id].append(alert)
    alike = defaultdict(list)
    rules = AlertRule.objects.filter(tool__deleted_at=None, **only).select_related("tool", "channel")
    for rule in rules.defer("channel__target", "channel__signing_secret"):
        alike[rule.workspace_id, rule.window_minutes].append(rule)
    for (workspace_id, minutes), group in alike.items():
        since = _start_of_window(minutes, now or time.time())
        tool_ids = {rule.tool_id for rule in group}
        where = {"agent_id": ""} if None in tool_ids else {"tool_id": list(tool_ids)}
        figures = figures_by(
            rollups(workspace_id, tiers.cover(_tiers_for(minutes), since), **where), "tool_id"
        )
        tools = Tool.objects.live(workspace_id).in_bulk(figures)
        for rule in group:
            _check(rule, {pk: figures[pk] for pk in tools}, tools, since, firing.pop(rule.pk, []))
    for orphans in firing.values():  # Their rule or its tool has been deleted.
        for alert in orphans:
            _resolve(alert)


def _tiers_for(minutes: int) -> list[tiers.Tier]:
    return tiers.ENDED if minutes <= 60 else tiers.ENDED[1:]


def _start_of_window(minutes: int, now: float) -> int:
    return tiers.round_down(now - minutes * 60, _tiers_for(minutes)[0].span)


def _check(
    rule: AlertRule, figures: dict[int, Figures], tools: dict[int, Tool], since: int, firing: list[Alert]
) -> None:
    watched = [pk for pk in figures if rule.tool_id in (None, pk)]
    crossed: dict[ToolId, list[Breach]] = {
        pk: found for pk in watched if (found := breaches(rule, figures[pk]))
    }
    open_alerts = {alert.tool_id: alert for alert in firing}
    heard = any(rule.tool_id or not is_private(tools[pk]) for pk in watched)
    if rule.silence and not heard and (rule.tool_id in open_alerts or _is_surely_silent(rule, since)):
        crossed[rule.tool_id] = [SILENCE]
    for tool_id, found in crossed.items():
        if alert := open_alerts.pop(tool_id, None):
            _announce(alert, rule)
        else:
            _fire(
                rule, tools.get(tool_id or 0, rule.tool), found, figures.get(tool_id or 0, Figures()), since
            )
    for alert in open_alerts.values():
        _resolve(alert)


def _is_surely_silent(rule: AlertRule, since: int) -> bool:
    """Not if the rule is younger than its window, or if the figures are behind, as they are after a restart."""
    waiting = uncounted(rule.workspace_id).exclude(source=Source.TEST)
    waiting = waiting.filter(tool_id=rule.tool_id) if rule.tool_id else waiting
    return rule.created_at.timestamp() <= since and not waiting.exists()


def _fire(rule: AlertRule, tool: Tool | None, found: list[Breach], figures: Figures, since: int) -> None:
    summary = f"{' and '.join(breach.text for breach in found)} in {window_in_words(rule)}."
    top_error = None
    for code, reason, calls in figures.commonest_reasons(1):
        summary += f" Top error: {reason} ({calls:,})."
        top_error = {"code": code, "reason": reason, "count": calls}
    conditions = [
        {"metric": metric, "value": value, "threshold": threshold} for metric, value, threshold, _ in found
    ]
    facts = {
        "rule_id": rule.pk,
        **conditions[0],
        "conditions": conditions,
        "window_minutes": rule.window_minutes,
    }
    alert = Alert(
        id=new_id("alert"),
        workspace_id=rule.workspace_id,
        rule=rule,
        tool=tool,
        fired_at=timezone.now(),
        summary=summary if summary.startswith("p95") else summary[0].upper() + summary[1:],
        link=_link(rule, tool, found, figures, since),
        facts=facts | {"executions": figures.calls, "errors": figures.errors, "top_error": top_error},
    )
    with suppress(IntegrityError), transaction.atomic():
        alert.save(force_insert=True)
        _announce(alert, rule)


def _link(rule: AlertRule, tool: Tool | None, found: list[Breach], figures: Figures, since: int) -> str:
    calls = {"tool": tool and tool.pk, "source": "agents"}
    if found == [SILENCE]:
        return log_url(**calls)
    # The log goes by when calls were made, which for these was up to their latency earlier.
    calls["since"] = in_url(since - figures.slowest_ms / 1000)
    if found[0].metric.startswith("error"):
        return log_url(**calls, status="error")
    return log_url(**calls, min_latency_ms=rule.latency_threshold_ms)


def _announce(alert: Alert, rule: AlertRule) -> None:
    """Also later on, if the rule is unmuted or given a channel while the alert still fires."""
    channel = rule.channel
    if alert.told_id or channel is None or rule.muted or not may_hear(channel, alert.tool):
        return
    if rule.tool_id is None and is_private(alert.tool):
        return
    with suppress(IntegrityError), transaction.atomic():
        if Alert.objects.filter(pk=alert.pk, told=None, resolved_at=None).update(told=channel):
            new_delivery(channel.pk, alert.pk, alert.tool_id, messages.for_alert(alert)).save()


def _resolve(alert: Alert) -> None:
    alert.resolved_at = timezone.now()
    with suppress(IntegrityError), transaction.atomic():
        if Alert.objects.filter(pk=alert.pk, resolved_at=None).update(resolved_at=alert.resolved_at):
            alert.refresh_from_db(fields=["told"])
            if alert.told_id:
                new_delivery(alert.told_id, alert.pk, alert.tool_id, messages.for_alert(alert)).save()


def prune_alerts() -> None:
    cutoff = first_id_at("alert", as_datetime(time.time() - tiers.THIRTEEN_MONTHS))
    delete_in_batches(Alert.objects.filter(pk__lt=cutoff, resolved_at__isnull=False))
