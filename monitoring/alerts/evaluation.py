"""Compares each rule with the figures. Every change is conditional, so two runs at once say nothing twice."""

import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

from django.db import IntegrityError, transaction
from django.db.models import Min
from django.utils import timezone

from hive.common.ids import first_id_at
from monitoring.alerts import messages
from monitoring.alerts.conditions import SILENCE, Breach, breaches
from monitoring.alerts.delivery import new_delivery
from monitoring.alerts.permissions import is_private, may_hear
from monitoring.alerts.reports import closed_link, new_alert
from monitoring.figures import tiers
from monitoring.figures.fold import is_behind, uncounted
from monitoring.figures.reading import figures_by, rollups
from monitoring.figures.sums import Figures
from monitoring.figures.windows import as_datetime
from monitoring.models import Alert, AlertRule
from tools.execution.sweep import delete_in_batches
from tools.models import Source, Tool


@dataclass(frozen=True)
class Recent:
    """What the rules of one workspace that share a window are checked against."""

    since: int
    tools: dict[int, Tool]  # Those that were called.
    figures: dict[int, Figures]
    uncounted: set[int]  # The tools with calls that the figures may lack.
    behind: bool  # By more than usual, as after a restart.


def evaluate(**only: object) -> None:
    # Read before the figures, so that an alert is never resolved on figures that are older than it.
    firing: dict[str | None, list[Alert]] = defaultdict(list)
    for alert in Alert.objects.filter(resolved_at=None, **only).select_related("tool"):
        firing[alert.rule_id].append(alert)
    alike = defaultdict(list)
    rules = AlertRule.objects.filter(tool__deleted_at=None, **only).select_related("tool", "channel")
    for rule in rules.defer("channel__target", "channel__signing_secret"):
        alike[rule.workspace_id, rule.window_minutes].append(rule)
    for (workspace_id, minutes), group in alike.items():
        recent = _recent(workspace_id, minutes, {rule.tool_id for rule in group})
        for rule in group:
            _check(rule, recent, firing.pop(rule.pk, []))
    for orphans in firing.values():  # Their rule or its tool has been deleted.
        for alert in orphans:
            _resolve(alert)


def _recent(workspace_id: int, minutes: int, tool_ids: set[int | None]) -> Recent:
    since = tiers.round_down(time.time() - minutes * tiers.MINUTE, tiers.ENDED[0].span)
    # Read first: a call that is folded between the two queries is then in both, and not in neither.
    waiting = uncounted(workspace_id).exclude(source=Source.TEST)
    oldest = dict(waiting.values_list("tool_id").annotate(Min("finished_at")))
    whose = {"agent_id": ""} if None in tool_ids else {"tool_id": list(tool_ids)}
    figures = figures_by(rollups(workspace_id, tiers.cover(tiers.ENDED, since), **whose), "tool_id")
    tools = Tool.objects.live(workspace_id).in_bulk(figures)
    return Recent(since, tools, figures, set(oldest), any(map(is_behind, oldest.values())))


def _check(rule: AlertRule, recent: Recent, firing: list[Alert]) -> None:
    called = recent.tools.keys() & {rule.tool_id} if rule.tool_id else recent.tools.keys()
    crossed: dict[int | None, list[Breach]] = {
        pk: found for pk in called if (found := breaches(rule, recent.figures[pk]))
    }
    open_alerts = {alert.tool_id: alert for alert in firing}
    heard = any(rule.tool_id or not is_private(recent.tools[pk]) for pk in called)
    if rule.silence and not heard and (rule.tool_id in open_alerts or _is_surely_silent(rule, recent)):
        crossed[rule.tool_id] = [SILENCE]
    for tool_id, found in crossed.items():
        if alert := open_alerts.pop(tool_id, None):
            _announce(alert, rule)
        elif tool_id is None or found == [SILENCE]:
            _fire(new_alert(rule, rule.tool, found, Figures(), recent.since), rule)
        else:
            _fire(new_alert(rule, recent.tools[tool_id], found, recent.figures[tool_id], recent.since), rule)
    if not recent.behind:  # Else an alert would resolve, only to fire again when the figures catch up.
        for alert in open_alerts.values():
            _resolve(alert)


def _is_surely_silent(rule: AlertRule, recent: Recent) -> bool:
    """Not if the rule is younger than its window, or if a call is on its way into the figures."""
    waiting = rule.tool_id in recent.uncounted if rule.tool_id else recent.uncounted
    return rule.created_at.timestamp() <= recent.since and not waiting


def _fire(alert: Alert, rule: AlertRule) -> None:
    with suppress(IntegrityError), transaction.atomic():
        alert.save(force_insert=True)
        _announce(alert, rule)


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
    alert.link = closed_link(alert.link, alert.resolved_at.timestamp())
    still_firing = Alert.objects.filter(pk=alert.pk, resolved_at=None)
    with suppress(IntegrityError), transaction.atomic():
        if still_firing.update(resolved_at=alert.resolved_at, link=alert.link):
            alert.refresh_from_db(fields=["told"])
            if alert.told_id:
                new_delivery(alert.told_id, alert.pk, alert.tool_id, messages.for_alert(alert)).save()


def prune_alerts() -> None:
    cutoff = first_id_at("alert", as_datetime(time.time() - tiers.THIRTEEN_MONTHS))
    delete_in_batches(Alert.objects.filter(pk__lt=cutoff, resolved_at__isnull=False))
