from django.http import HttpResponse
from ninja import Query, Router

from hive.common.api import Paging, documented, json_body, json_response, list_schema, no_content, paged
from hive.common.validation import object_schema
from hive.workspaces.api_auth import ApiRequest
from monitoring.alerts import channels, rules
from monitoring.alerts.messages import present_alert
from monitoring.models import Alert, Channel

router = Router(tags=["Alerts"])
_TEXT, _TEXT_OR_NULL = {"type": "string"}, {"type": ["string", "null"]}
CHANNEL = object_schema(
    {name: channels.FIELDS[name] for name in ("name", "type", "announce_approvals")}
    | {"last_sent_at": _TEXT_OR_NULL, "last_error": _TEXT_OR_NULL, "signing_secret": _TEXT}
)
RULE = object_schema({"id": _TEXT, **rules.RULE_SCHEMA["properties"], "muted_until": _TEXT_OR_NULL})
TEST_RESULT = object_schema({"delivered": {"type": "boolean"}, "error": _TEXT_OR_NULL})


def _saved(channel: Channel, secret: str, status: int = 200) -> HttpResponse:
    return json_response(
        channels.present_channel(channel) | ({"signing_secret": secret} if secret else {}), status
    )


@router.get("/alert-channels", **documented(returns=list_schema(CHANNEL)))
def list_channels(request: ApiRequest, paging: Query[Paging]) -> HttpResponse:
    return paged(channels.channels_of(request.auth.workspace_id), paging, channels.present_channel)


@router.post("/alert-channels", **documented(channels.NEW_SCHEMA, CHANNEL, 201))
def create_channel(request: ApiRequest) -> HttpResponse:
    """A webhook's `signing_secret` is in this reply alone."""
    return _saved(*channels.save_channel(json_body(request), by=request.auth), 201)


@router.get("/alert-channels/{name}", **documented(returns=CHANNEL))
def get_channel(request: ApiRequest, name: str) -> HttpResponse:
    return json_response(channels.present_channel(channels.find_channel(name, request.auth)))


@router.patch("/alert-channels/{name}", **documented(channels.CHANGE_SCHEMA, CHANNEL))
def change_channel(request: ApiRequest, name: str) -> HttpResponse:
    """Giving a webhook a `target` makes a new `signing_secret`."""
    channel = channels.find_channel(name, request.auth)
    return _saved(*channels.save_channel(json_body(request), by=request.auth, channel=channel))


@router.delete("/alert-channels/{name}", **documented(status=204))
def delete_channel(request: ApiRequest, name: str) -> HttpResponse:
    channels.delete_channel(channels.find_channel(name, request.auth), by=request.auth)
    return no_content()


@router.post("/alert-channels/{name}/test", **documented(returns=TEST_RESULT))
def send_test(request: ApiRequest, name: str) -> HttpResponse:
    error = channels.send_test(channels.find_channel(name, request.auth), by=request.auth)
    return json_response({"delivered": not error, "error": error or None})


@router.get("/alert-rules", **documented(returns=list_schema(RULE)))
def list_rules(request: ApiRequest, paging: Query[Paging]) -> HttpResponse:
    return paged(rules.rules_seen_by(request.auth), paging, rules.present_rule, "id")


@router.post("/alert-rules", **documented(rules.RULE_SCHEMA, RULE, 201))
def create_rule(request: ApiRequest) -> HttpResponse:
    """It fires for a tool when any of its conditions is met within the window, which is 5 minutes by default."""
    return json_response(rules.present_rule(rules.save_rule(json_body(request), by=request.auth)), 201)


@router.get("/alert-rules/{rule_id}", **documented(returns=RULE))
def get_rule(request: ApiRequest, rule_id: str) -> HttpResponse:
    return json_response(rules.present_rule(rules.find_rule(rule_id, request.auth)))


@router.patch("/alert-rules/{rule_id}", **documented(rules.RULE_SCHEMA, RULE))
def change_rule(request: ApiRequest, rule_id: str) -> HttpResponse:
    rule = rules.save_rule(json_body(request), by=request.auth, rule=rules.find_rule(rule_id, request.auth))
    return json_response(rules.present_rule(rule))


@router.delete("/alert-rules/{rule_id}", **documented(status=204))
def delete_rule(request: ApiRequest, rule_id: str) -> HttpResponse:
    rules.delete_rule(rules.find_rule(rule_id, request.auth), by=request.auth)
    return no_content()


@router.post("/alert-rules/{rule_id}/mute", **documented(rules.MUTE_SCHEMA, RULE))
def mute_rule(request: ApiRequest, rule_id: str) -> HttpResponse:
    """For `minutes`, or without them until it is unmuted, which 0 minutes does."""
    rule = rules.find_rule(rule_id, request.auth)
    rules.mute_rule(rule, json_body(request, rules.MUTE_SCHEMA).get("minutes"), by=request.auth)
    return json_response(rules.present_rule(rule))


@router.get("/alerts", **documented(returns=list_schema({"type": "object"})))
def list_alerts(request: ApiRequest, paging: Query[Paging], firing: bool = False) -> HttpResponse:
    """The history, newest first."""
    alerts = Alert.objects.visible_to(request.auth).select_related("tool")
    return paged(alerts.filter(resolved_at=None) if firing else alerts, paging, present_alert, "-id")
