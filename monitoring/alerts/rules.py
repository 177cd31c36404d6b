"""Adding, changing and muting rules."""

from datetime import UTC, datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from hive.common.errors import Invalid, NotFound
from hive.common.ids import new_id
from hive.common.jsontext import JSONObject, timestamp
from hive.common.validation import check_fields, object_schema, text_schema
from hive.workspaces.changes import audit, changing, require_role
from hive.workspaces.models import Membership, Role
from monitoring.alerts.channels import find_channel
from monitoring.alerts.conditions import describe
from monitoring.alerts.permissions import may_hear, require_change
from monitoring.models import AlertRule, Statistic
from tools.permissions import find_tool, private_to

MAX_WINDOW_MINUTES = 24 * 60
MAX_MUTE_MINUTES = 365 * 24 * 60
UNTIL_UNMUTED = datetime(9000, 1, 1, tzinfo=UTC)
_THRESHOLD = {"type": ["integer", "null"], "minimum": 1, "maximum": 10**9}
_NAME = text_schema(100) | {"type": ["string", "null"]}
CONDITIONS = {
    "error_threshold": _THRESHOLD,
    "error_rate_threshold": {"type": ["number", "null"], "exclusiveMinimum": 0, "maximum": 1},
    "min_calls": _THRESHOLD | {"type": "integer", "description": "The fewest calls of which a rate counts."},
    "latency_threshold_ms": _THRESHOLD,
    "latency_statistic": {"enum": Statistic.values},
    "silence": {"type": "boolean"},
    "window_minutes": {"type": "integer", "minimum": 1, "maximum": MAX_WINDOW_MINUTES},
}
RULE_SCHEMA = object_schema(
    {
        "tool": _NAME | {"description": "Without one, or with `*`, the rule watches each tool."},
        **CONDITIONS,
        "channel": _NAME | {"description": "Without one, alerts show only on the dashboard."},
        "muted": {"type": "boolean"},
    }
)
MUTE_SCHEMA = object_schema(
    {"minutes": {"type": ["integer", "null"], "minimum": 0, "maximum": MAX_MUTE_MINUTES}}
)


def rules_seen_by(member: Membership) -> QuerySet[AlertRule]:
    rules = AlertRule.objects.visible_to(member).filter(tool__deleted_at=None)
    return rules.select_related("tool", "channel").defer("channel__target", "channel__signing_secret")


def find_rule(rule_id: str, by: Membership) -> AlertRule:
    rule = rules_seen_by(by).filter(pk=rule_id).first()
    if rule is None:
        raise NotFound(f"There is no alert rule with the id {rule_id[:100]}.")
    return rule


def draft_rule(given: JSONObject, *, by: Membership, rule: AlertRule | None = None) -> AlertRule:
    """The rule as `given` would leave it: checked, and not saved."""
    check_fields(given, RULE_SCHEMA)
    rule = rule or AlertRule(id=new_id("rule"), workspace_id=by.workspace_id, owner=by.user)
    for name in CONDITIONS.keys() & given.keys():
        setattr(rule, name, AlertRule._meta.get_field(name).to_python(given[name]))  # type: ignore[union-attr]
    for field, find in (("tool", find_tool), ("channel", find_channel)):
        if field in given:
            name = (given[field] or "").strip()
            try:
                setattr(rule, field, None if not name or (field, name) == ("tool", "*") else find(name, by))
            except NotFound as missing:
                raise Invalid.field(field, missing.message) from None
    if given.get("muted", rule.muted) != rule.muted:
        rule.muted_until = UNTIL_UNMUTED if given["muted"] else None
    if not (rule.error_threshold or rule.error_rate_threshold or rule.latency_threshold_ms or rule.silence):
        raise Invalid(
            "A rule needs a condition: error_threshold, error_rate_threshold, latency_threshold_ms or silence."
        )
    if rule.channel and not may_hear(rule.channel, rule.tool):
        raise Invalid.field("channel", "must be one that you added, because the tool is private.")
    return rule


def save_rule(given: JSONObject, *, by: Membership, rule: AlertRule | None = None) -> AlertRule:
    """Changes only the fields that are given."""
    require_role(by, Role.MEMBER, "add or change an alert rule")
    with changing(by.workspace_id):
        if rule:
            rule = find_rule(rule.pk, by)
            require_change(by, rule)
        saved = draft_rule(given, by=by, rule=rule)
        saved.save()
        _audit(by, "alert_rule.updated" if rule else "alert_rule.created", saved)
    return saved


def mute_rule(rule: AlertRule, minutes: int | None, *, by: Membership) -> None:
    """For so many minutes: 0 unmutes it, and None mutes it until then."""
    require_change(by, rule)
    check_fields({"minutes": minutes}, MUTE_SCHEMA)
    rule.muted_until = UNTIL_UNMUTED if minutes is None else timezone.now() + timedelta(minutes=minutes)
    with changing(by.workspace_id):
        AlertRule.objects.filter(pk=rule.pk).update(muted_until=rule.muted_until)
        _audit(by, "alert_rule.unmuted" if minutes == 0 else "alert_rule.muted", rule)


def delete_rule(rule: AlertRule, *, by: Membership) -> None:
    """Its alerts stay in the history, and those that are firing resolve."""
    require_change(by, rule)
    with changing(by.workspace_id):
        _audit(by, "alert_rule.deleted", rule)
        rule.delete()


def _audit(by: Membership, action: str, rule: AlertRule) -> None:
    note = f"{rule.tool.name if rule.tool else 'Any tool'}: {describe(rule)}"
    audit(by, action, rule.pk, note, private_to=private_to(rule.tool) if rule.tool else None)


def rule_fields(rule: AlertRule) -> JSONObject:
    """What `save_rule` takes to make the same rule."""
    return {
        "tool": rule.tool and rule.tool.name,
        **{name: getattr(rule, name) for name in CONDITIONS},
        "channel": rule.channel and rule.channel.name,
    }


def present_rule(rule: AlertRule) -> JSONObject:
    until = rule.muted_until if rule.muted and rule.muted_until != UNTIL_UNMUTED else None
    return {
        "id": rule.pk,
        **rule_fields(rule),
        "muted": rule.muted,
        "muted_until": until and timestamp(until),
    }
