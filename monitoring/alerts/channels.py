"""Where alerts go. A channel's target is a secret: nothing here returns it, or puts it in an error."""

import secrets
from base64 import b64encode

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db.models import QuerySet

from hive.common.errors import Conflict, Invalid, NotFound
from hive.common.ids import new_id
from hive.common.jsontext import JSONObject, timestamp
from hive.common.validation import check_fields, object_schema, text_schema
from hive.workspaces.changes import audit, changing, require_role
from hive.workspaces.models import Membership, Role
from monitoring.alerts import messages
from monitoring.alerts.delivery import attempt
from monitoring.alerts.permissions import require_change
from monitoring.alerts.transports import recipients
from monitoring.models import Channel, ChannelType
from tools.errors import CallError
from tools.outbound.urls import parse_url

MAX_RECIPIENTS = 20
FIELDS = {
    "name": text_schema(100, required=True),
    "type": {"enum": ChannelType.values},
    "target": text_schema(2000, required=True)
    | {"description": "A URL, or email addresses. Never shown again."},
    "announce_approvals": {"type": "boolean"},
}
NEW_SCHEMA = object_schema(FIELDS, "name", "type", "target")
CHANGE_SCHEMA = object_schema(FIELDS)


def channels_of(workspace_id: int) -> QuerySet[Channel]:
    return (
        Channel.objects.filter(workspace_id=workspace_id).defer("target", "signing_secret").order_by("name")
    )


def find_channel(name: str, by: Membership) -> Channel:
    channel = channels_of(by.workspace_id).filter(name=name).first()
    if channel is None:
        raise NotFound(f"There is no channel named {name[:100]}.")
    return channel


def save_channel(given: JSONObject, *, by: Membership, channel: Channel | None = None) -> tuple[Channel, str]:
    """Also returns a webhook's signing secret, which is made afresh for each new target and shown once."""
    require_role(by, Role.MEMBER, "add or change a channel")
    given = {name: value.strip() if isinstance(value, str) else value for name, value in given.items()}
    check_fields(given, CHANGE_SCHEMA if channel else NEW_SCHEMA)
    with changing(by.workspace_id):
        action = "channel.updated" if channel else "channel.created"
        channel = (
            find_channel(channel.name, by)
            if channel
            else Channel(workspace_id=by.workspace_id, owner=by.user)
        )
        require_change(by, channel)
        if given.get("type", channel.type) != channel.type and "target" not in given:
            raise Invalid.field("target", "is required when the type changes.")
        for name, value in given.items():
            setattr(channel, name, value)
        _check_name(channel)
        secret = _take_target(channel, by) if "target" in given else ""
        channel.save()
        audit(by, action, channel.name)
    return channel, secret


def _check_name(channel: Channel) -> None:
    # The name stands in the API's paths and in the subject of a test's email.
    if "/" in channel.name or not channel.name.isprintable() or not channel.name.strip("."):
        raise Invalid.field("name", "must be one line of text, without a slash.")
    if channels_of(channel.workspace_id).filter(name=channel.name).exclude(pk=channel.pk).exists():
        raise Conflict(
            f"There is already a channel named {channel.name}.", {"name": "is taken. Choose another."}
        )


def _take_target(channel: Channel, by: Membership) -> str:
    try:
        if channel.type != ChannelType.EMAIL:
            parse_url(channel.target)
        elif not 0 < len(addresses := recipients(channel)) <= MAX_RECIPIENTS:
            raise Invalid.field("target", f"must have from 1 to {MAX_RECIPIENTS} email addresses.")
        else:
            for address in addresses:
                validate_email(address)
    except CallError as error:
        raise Invalid.field("target", error.message) from None
    except ValidationError:
        raise Invalid.field("target", "must be email addresses, separated by commas.") from None
    channel.owner, channel.last_error, channel.last_error_at, channel.last_sent_at = by.user, "", None, None
    signs = channel.type == ChannelType.WEBHOOK
    channel.signing_secret = f"whsec_{b64encode(secrets.token_bytes(24)).decode()}" if signs else ""
    return channel.signing_secret


def delete_channel(channel: Channel, *, by: Membership) -> None:
    """Its rules stay, and show their alerts on the dashboard."""
    require_change(by, channel)
    with changing(by.workspace_id):
        channel.delete()
        audit(by, "channel.deleted", channel.name)


def send_test(channel: Channel, *, by: Membership) -> str:
    """One try, the way that an alert goes. Returns what went wrong, if anything did."""
    require_change(by, channel)
    return attempt(channel, new_id("msg"), messages.for_test(channel))


def present_channel(channel: Channel) -> JSONObject:
    return {
        "name": channel.name,
        "type": channel.type,
        "announce_approvals": channel.announce_approvals,
        "last_sent_at": channel.last_sent_at and timestamp(channel.last_sent_at),
        "last_error": channel.last_error or None,
    }
