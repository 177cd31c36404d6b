"""What channels are told. A webhook receives these as they are, and the others show `title`, `text` and `url`."""

from django.conf import settings

from hive.common.jsontext import JSONObject, timestamp
from monitoring.models import Alert, Channel
from tools.models import Execution

FIRING, RESOLVED, APPROVAL, TEST = "alert.firing", "alert.resolved", "approval.pending", "alert.test"


def _message(event: str, tool: str | None, title: str, text: str, path: str) -> JSONObject:
    return {"event": event, "tool": tool, "title": title, "text": text, "url": settings.HIVE_URL + path}


def present_alert(alert: Alert) -> JSONObject:
    return {
        "alert_id": alert.pk,
        "tool": alert.tool and alert.tool.name,
        **alert.facts,
        "text": alert.summary,
        "url": settings.HIVE_URL + alert.link,
        "fired_at": timestamp(alert.fired_at),
        "resolved_at": alert.resolved_at and timestamp(alert.resolved_at),
    }


def for_alert(alert: Alert) -> JSONObject:
    facts = present_alert(alert)
    name = facts["tool"] or "all tools"
    if alert.resolved_at:
        return facts | _message(
            RESOLVED, facts["tool"], f"Resolved: {name}", f"It fired with: {alert.summary}", alert.link
        )
    return facts | _message(FIRING, facts["tool"], f"Firing: {name}", alert.summary, alert.link)


def for_approval(execution: Execution) -> JSONObject:
    """Without the arguments, which are for signed-in members."""
    name = execution.tool_name
    text = f"{execution.agent_name or 'A test'} wants to call {name}."
    return _message(APPROVAL, name, f"Approval needed: {name}", text, f"/executions/{execution.id}") | {
        "execution_id": execution.id,
        "agent_id": execution.agent_id or None,
        "expires_at": timestamp(execution.deadline),
    }


def for_test(channel: Channel) -> JSONObject:
    return _message(TEST, None, f"Test: {channel.name}", "This channel can receive Hive's alerts.", "/alerts")
