import threading
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone
from standardwebhooks import Webhook

from monitoring.alerts import delivery
from monitoring.alerts.evaluation import evaluate
from monitoring.figures.tiers import HOUR
from monitoring.models import Alert, AlertRule, Delivery
from tests.monitoring.history import add_tool, behind, call, record
from tests.support import at_once, eventually, free_port
from tests.support.mail import MailServer
from tests.support.server import Server
from tests.support.upstream import Reply


def add_channel(api, target, kind="webhook", name="ops", **fields):
    return api.ok("POST", "/alert-channels", {"name": name, "type": kind, "target": target, **fields})


def add_rule(person, **fields):
    return person.api.ok("POST", "/alert-rules", fields)


def alerts(team, person=None, **query):
    """Once the rules have been checked."""
    evaluate(workspace_id=team.workspace.pk)
    return (person or team.owner).api.ok("GET", "/alerts", params=query)["items"]


def messages(team):
    alerts(team)
    stored = Delivery.objects.filter(channel__workspace=team.workspace).order_by("pk")
    return [(one.event, one.payload["tool"]) for one in stored]


def test_an_alert_fires_and_resolves_once_though_its_first_delivery_fails(team, upstream):
    tool = add_tool(team)
    upstream.handle(lambda _: Reply(status=500 if len(upstream.requests) == 1 else 200))
    secret = add_channel(team.owner.api, f"{upstream.url}/hook")["signing_secret"]
    rule = add_rule(team.owner, tool="quote", error_threshold=3, channel="ops")
    calls = record(*(call(tool, 90, error=reason) for reason in ("rate limit", "rate limit", "bad gateway")))
    assert len(alerts(team, firing=True)) == 1
    team.owner.api.ok(
        "PATCH", f"/alert-rules/{rule['id']}", {"window_minutes": 1}
    )  # Which the errors have left.
    eventually(lambda: len(upstream.requests) >= 3, 45)
    failed, fired, resolved = (
        Webhook(secret).verify(one.body, dict(one.headers)) for one in upstream.requests
    )
    assert failed == fired
    assert len({one.headers["webhook-id"] for one in upstream.requests}) == 2
    assert [(one["event"], one["tool"]) for one in (fired, resolved)] == messages(team)
    assert messages(team) == [("alert.firing", "quote"), ("alert.resolved", "quote")]
    assert fired["text"] == "3 errors (threshold 3) in 5 minutes. Top error: rate limit (2)."
    assert set(behind(team.owner, fired["url"])) == {one.id for one in calls}
    record(call(tool, -60, error="a later one"))
    assert set(behind(team.owner, resolved["url"])) == {one.id for one in calls}
    eventually(lambda: team.owner.api.ok("GET", "/alert-channels/ops")["last_error"] is None)


@pytest.mark.parametrize(
    ("fields", "metric"),
    [
        ({"error_threshold": 2}, "errors"),
        ({"error_threshold": 3}, None),
        ({"error_rate_threshold": 0.2}, "error_rate"),
        ({"error_rate_threshold": 0.21}, None),
        ({"error_rate_threshold": 0.2, "min_calls": 11}, None),
        ({"latency_threshold_ms": 999}, "p95_latency_ms"),
        ({"latency_threshold_ms": 1000}, None),
        ({"latency_threshold_ms": 108, "latency_statistic": "average"}, "average_latency_ms"),
        ({"latency_threshold_ms": 109, "latency_statistic": "average"}, None),
        ({"latency_threshold_ms": 999, "latency_statistic": "maximum"}, "maximum_latency_ms"),
    ],
)
def test_a_rule_fires_at_its_threshold(team, fields, metric):
    tool = add_tool(team)
    counted = [call(tool, latency_ms=1000), *(call(tool, error="x" * (number < 2)) for number in range(9))]
    record(*counted, call(tool, 400, error="too old"), call(tool, error="a test", source="test"))
    add_rule(team.owner, tool="quote", **fields)
    assert [alert["metric"] for alert in alerts(team)] == ([metric] if metric else [])


def test_a_call_that_outlasts_the_window_still_counts(team):
    [late] = record(call(add_tool(team), HOUR, error="denied", latency_ms=None, finished_at=timezone.now()))
    add_rule(team.owner, error_threshold=1)
    assert [behind(team.owner, alert["url"]) for alert in alerts(team)] == [[late.id]]


def test_no_alert_resolves_while_the_figures_are_behind(team):
    tool = add_tool(team)
    record(call(tool, 90, error="x"))
    rule = add_rule(team.owner, error_threshold=1)
    assert len(alerts(team)) == 1
    firing = Alert.objects.filter(rule=rule["id"], resolved_at=None)
    with transaction.atomic():  # So that the real worker never sees this.
        AlertRule.objects.filter(pk=rule["id"]).update(window_minutes=1)
        (uncounted := call(tool, 30, error="x")).save()
        evaluate(workspace_id=team.workspace.pk)
        assert firing.exists()
        uncounted.delete()
        evaluate(workspace_id=team.workspace.pk)
        assert not firing.exists()
        transaction.set_rollback(True)


@pytest.mark.parametrize("name", ["quote", None])
def test_silence_fires_once_the_rule_is_as_old_as_its_window(team, name):
    tool = add_tool(team)
    rule = add_rule(team.owner, tool=name, silence=True)
    assert alerts(team) == []
    AlertRule.objects.filter(pk=rule["id"]).update(created_at=timezone.now() - timedelta(minutes=6))
    assert [(alert["tool"], alert["text"]) for alert in alerts(team)] == [(name, "No calls in 5 minutes.")]
    record(call(tool))
    assert alerts(team, firing=True) == []


def test_checks_at_once_announce_each_tool_once(team, upstream):
    record(call(add_tool(team, "a"), error="x"), call(add_tool(team, "b"), error="x"))
    add_channel(team.owner.api, upstream.url)
    rule = add_rule(team.owner, error_threshold=1, channel="ops")
    at_once(4, lambda _: evaluate(workspace_id=team.workspace.pk))
    team.owner.api.ok("DELETE", f"/alert-rules/{rule['id']}")
    at_once(4, lambda _: evaluate(workspace_id=team.workspace.pk))
    channel = Delivery.objects.filter(channel__workspace=team.workspace)[0].channel_id
    at_once(4, lambda _: delivery.deliver(channel))
    eventually(lambda: len(upstream.requests) >= 4)
    assert sorted((one.json["event"], one.json["tool"]) for one in upstream.requests) == [
        (event, name) for event in ("alert.firing", "alert.resolved") for name in "ab"
    ]
    assert len(alerts(team)) == 2


def test_a_muted_rule_shows_its_alert_and_announces_it_when_unmuted(team, upstream):
    record(call(add_tool(team), error="x"))
    add_channel(team.owner.api, upstream.url)
    rule = add_rule(team.owner, error_threshold=1, channel="ops", muted=True)
    assert (len(alerts(team)), messages(team)) == (1, [])
    assert not team.owner.api.ok("POST", f"/alert-rules/{rule['id']}/mute", {"minutes": 0})["muted"]
    assert messages(team) == [("alert.firing", "quote")]


def test_a_private_tool_is_named_only_to_its_author(team, upstream):
    record(call(add_tool(team, "diary", team.member, visibility="private"), error="x"))
    add_channel(team.owner.api, upstream.url)
    add_rule(team.owner, error_threshold=1, channel="ops")
    assert (alerts(team), messages(team), len(alerts(team, team.member))) == ([], [], 1)
    shared = team.member.api.post(
        "/alert-rules", json={"tool": "diary", "error_threshold": 1, "channel": "ops"}
    )
    assert "the tool is private" in shared.json()["error"]["fields"]["channel"]
    add_channel(team.member.api, upstream.url, name="mine")
    rule = add_rule(team.member, tool="diary", error_threshold=1, channel="mine")
    assert messages(team) == [("alert.firing", "diary")]
    assert team.owner.api.get(f"/alert-rules/{rule['id']}").status_code == 404
    eventually(lambda: upstream.requests)
    team.owner.api.ok("PATCH", "/alert-channels/mine", {"target": f"{upstream.url}/elsewhere"})
    team.member.api.ok("DELETE", f"/alert-rules/{rule['id']}")
    assert messages(team)[-1] == ("alert.resolved", "diary")
    eventually(lambda: not Delivery.objects.filter(channel__workspace=team.workspace, due_at__isnull=False))
    assert len(upstream.requests) == 1


def test_slack_hears_of_an_approval_once_and_as_text(team, upstream):
    add_tool(team, "refund", requires_approval=True)
    add_channel(team.owner.api, upstream.url, "slack", announce_approvals=True)
    waiting = team.add_agent(["refund"], name="<!channel> & co").call("refund").json()
    message = eventually(lambda: upstream.requests)[0].json
    assert "&lt;!channel&gt; &amp; co wants to call refund." in message["text"]
    assert f"/executions/{waiting['id']}|" in message["blocks"][-1]["text"]["text"]
    delivery.announce_approvals()
    assert messages(team) == [("approval.pending", "refund")]


def test_a_target_is_never_shown_again(team, upstream):
    api, port = team.owner.api, free_port()
    upstream.reply(body="channel_not_found", status=404)
    add_channel(api, f" {upstream.url}/hush-hush\r\n", "slack")
    add_channel(api, f"http://127.0.0.1:{port}/hush-hush", name="closed")
    assert (
        api.ok("POST", "/alert-channels/ops/test")["error"] == "The receiver answered 404 channel_not_found."
    )
    assert not api.ok("POST", "/alert-channels/closed/test")["delivered"]
    team.allow()
    assert "Its host is private" in api.ok("POST", "/alert-channels/ops/test")["error"]
    assert [one.path for one in upstream.requests] == ["/hush-hush"]
    with connection.cursor() as cursor:
        cursor.execute("SELECT * FROM monitoring_channel")
        seen = [api.get("/alert-channels").text, str(cursor.fetchall())]
    assert not any(part in text for text in seen for part in ("hush-hush", "127.0.0.1", "whsec_"))


@pytest.mark.parametrize(
    ("path", "body", "said"),
    [
        ("/alert-channels", {"name": "a", "type": "slack", "target": "hooks"}, "must start with http"),
        (
            "/alert-channels",
            {"name": "a", "type": "email", "target": "a@example.com, b"},
            "must be email addresses",
        ),
        ("/alert-channels", {"name": "a/b", "type": "email", "target": "a@example.com"}, "without a slash"),
        ("/alert-rules", {}, "needs a condition"),
        ("/alert-rules", {"error_threshold": 1, "tool": "nothing"}, "no tool named"),
        ("/alert-rules", {"error_threshold": 1, "channel": "nothing"}, "no channel named"),
        ("/alert-rules", {"error_rate_threshold": 5}, "at most 1"),
    ],
)
def test_bad_input_names_its_cause(team, path, body, said):
    response = team.owner.api.post(path, json=body)
    assert (response.status_code, said in response.text) == (422, True)


def test_only_its_owner_or_an_admin_changes_a_rule_or_a_channel(team):
    add_channel(team.owner.api, "ops@example.com", "email")
    rule = add_rule(team.owner, error_threshold=1)
    for path in ("/alert-channels/ops", f"/alert-rules/{rule['id']}"):
        people = (team.outsider, team.viewer, team.member, team.admin)
        assert [person.api.patch(path, json={}).status_code for person in people] == [404, 403, 403, 200]
        assert [person.api.delete(path).status_code for person in people] == [404, 403, 403, 204]
    assert team.viewer.api.post("/alert-rules", json={"error_threshold": 1}).status_code == 403


def test_a_crash_loses_no_message_and_email_goes_out(tmp_path, upstream):
    crashed = threading.Event()
    upstream.handle(
        lambda request: Reply(status=429) if request.path == "/quote" else crashed.wait(60) and {}
    )
    with (
        MailServer() as mail,
        Server(tmp_path / "data", HIVE_PRIVATE_HOSTS="127.0.0.1", EMAIL_URL=mail.url) as server,
    ):
        api = server.create_user()
        add_channel(api, "nobody@example.com", "email", "lost")
        assert "nobody" not in api.ok("POST", "/alert-channels/lost/test")["error"]
        add_channel(api, "a@example.com; b@example.com", "email", "mail")
        add_channel(api, f"{upstream.url}/hook")
        api.add_tool(
            name="quote", description="A quote.", kind="http", config={"url": f"{upstream.url}/quote"}
        )
        for channel in ("mail", "ops"):
            api.ok("POST", "/alert-rules", {"tool": "quote", "error_threshold": 1, "channel": channel})
        api.add_agent(["quote"]).call("quote")
        eventually(lambda: mail.messages and len(upstream.requests) == 2)
        server.kill()
        crashed.set()
        server.start()
        eventually(lambda: len(upstream.requests) == 3, 45)
    assert upstream.requests[1].headers["webhook-id"] == upstream.requests[2].headers["webhook-id"]
    message = mail.messages[0]
    assert (message["Subject"], message["To"]) == ("[Hive] Firing: quote", "a@example.com, b@example.com")
    assert "1 error (threshold 1) in 5 minutes. Top error: rate limit (1)." in message.get_content()
