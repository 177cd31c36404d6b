"""Alerts as pages list them."""

from typing import NamedTuple

from django.db.models import QuerySet

from hive.workspaces.models import Membership
from monitoring.models import Alert
from tools.models import Tool


class Firing(NamedTuple):
    newest: list[Alert]
    others: int
    rule_ids: set[str | None]


def newest_first(alerts: QuerySet[Alert]) -> QuerySet[Alert]:
    return alerts.select_related("tool").defer("facts").order_by("-pk")


def firing_alerts(member: Membership, shown: int, **only: Tool) -> Firing:
    """An outage can set off one for every tool. They are sorted here, so that the small index finds them."""
    rules = dict(Alert.objects.visible_to(member).filter(resolved_at=None, **only).values_list("pk", "rule"))
    newest = list(newest_first(Alert.objects.filter(pk__in=sorted(rules)[-shown:]))) if rules else []
    return Firing(newest, len(rules) - len(newest), set(rules.values()))
