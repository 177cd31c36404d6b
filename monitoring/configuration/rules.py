"""Alert rules in a configuration. A channel's address is a secret, so a file only names its channel."""

from hive.common.errors import NotFound
from hive.common.jsontext import JSONObject
from hive.common.validation import check_fields
from hive.workspaces.models import Membership
from monitoring.alerts.channels import find_channel
from monitoring.alerts.rules import CONDITIONS, RULE_SCHEMA, find_rule, rule_fields, rules_seen_by, save_rule
from monitoring.configuration.document import about, model_defaults, without_defaults
from monitoring.models import AlertRule

DEFAULTS = {"tool": None, **model_defaults(AlertRule, CONDITIONS), "channel": None}
MEASURES = ("error_threshold", "error_rate_threshold", "latency_threshold_ms", "silence")


def export_rules(by: Membership) -> dict[str, JSONObject]:
    """By id, the oldest first."""
    return {
        rule.pk: without_defaults(rule_fields(rule), DEFAULTS) for rule in rules_seen_by(by).order_by("pk")
    }


def place_rules(items: list[JSONObject], present: dict[str, JSONObject], by: Membership) -> list[str]:
    """Rules have no names. Each takes the place of the most similar one that is there. Returns notes."""
    notes, wanted = [], []
    for number, item in enumerate(items, 1):
        with about(f"Alert rule {number}"):
            check_fields(item, RULE_SCHEMA)
        fields = DEFAULTS | item | ({"tool": None} if item.get("tool") in ("", "*") else {})
        if fields["channel"] and not _has_channel(fields["channel"], by):
            notes.append(
                f"There is no alert channel named {fields.pop('channel')} here, so its rules send nothing to it. "
                "Add it under Alerts, then apply this again."
            )
        wanted.append((number, fields))

    free = {rule_id: DEFAULTS | fields for rule_id, fields in present.items()}
    matches: dict[int, str] = {}
    for is_alike in (_agrees, _watches_alike):
        for number, fields in wanted:
            alike = (rule_id for rule_id, held in free.items() if is_alike(fields, held))
            if number not in matches and (rule_id := next(alike, None)):
                matches[number] = rule_id
                del free[rule_id]
    for number, fields in wanted:
        rule_id = matches.get(number)
        if not rule_id or not _agrees(fields, DEFAULTS | present[rule_id]):
            with about(f"Alert rule {number}"):
                save_rule(fields, by=by, rule=find_rule(rule_id, by) if rule_id else None)
    return notes


def _has_channel(name: str, by: Membership) -> bool:
    try:
        return bool(find_channel(name.strip(), by))
    except NotFound:
        return False


def _agrees(wanted: JSONObject, held: JSONObject) -> bool:
    return all(wanted.get(name, value) == value for name, value in held.items())


def _watches_alike(wanted: JSONObject, held: JSONObject) -> bool:
    return wanted["tool"] == held["tool"] and all(bool(wanted[name]) == bool(held[name]) for name in MEASURES)
