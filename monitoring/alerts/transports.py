"""One try at sending a message. What goes wrong is put in Hive's own words, which never hold the target."""

import re
from html import escape
from smtplib import SMTPAuthenticationError, SMTPRecipientsRefused

from django.conf import settings
from django.core.mail import EmailMessage

from hive.common import jsontext
from hive.common.jsontext import JSONObject
from monitoring.models import Channel, ChannelType
from tools.deadlines import Deadline
from tools.errors import CallError
from tools.outbound import http
from tools.outbound.addresses import AddressPolicy
from tools.outbound.messages import Request
from tools.outbound.signing import signature_headers

SECONDS = 10
SLACK_ERROR = re.compile(r"[a-z]+(_[a-z]+){1,5}")  # Such as channel_not_found.


class NotDelivered(Exception):
    pass


def send(channel: Channel, message_id: str, message: JSONObject) -> None:
    TRANSPORTS[ChannelType(channel.type)](channel, message_id, message)


def recipients(channel: Channel) -> list[str]:
    return re.findall(r"[^\s,;]+", channel.target)


def _webhook(channel: Channel, message_id: str, message: JSONObject) -> None:
    body = jsontext.dumps(message).encode()
    _post(channel, body, signature_headers(channel.signing_secret, message_id, body))


def _slack(channel: Channel, _: str, message: JSONObject) -> None:
    title, text, url = (escape(message[part], quote=False) for part in ("title", "text", "url"))
    blocks = [
        # As plain text, so that a name or a reason can neither format, link nor mention anything.
        {"type": "header", "text": {"type": "plain_text", "text": title, "emoji": False}},
        {"type": "section", "text": {"type": "plain_text", "text": text, "emoji": False}},
        {"type": "section", "text": {"type": "mrkdwn", "text": f"<{url}|Open in Hive>"}},
    ]
    _post(
        channel,
        jsontext.dumps({"text": f"{title}. {text} {url}", "mrkdwn": False, "blocks": blocks}).encode(),
        {},
    )


def _post(channel: Channel, body: bytes, headers: dict[str, str]) -> None:
    request = Request("POST", channel.target, {"Content-Type": "application/json"} | headers, body)
    network = AddressPolicy.allowing(channel.workspace.private_hosts)
    try:
        reply = http.send(request, network=network, deadline=Deadline(SECONDS), follow_redirects=False)
    except CallError as error:
        if "blocked_host" in error.metadata:
            raise NotDelivered(
                "Its host is private. The operator can allow it under Settings → Workspace."
            ) from None
        raise NotDelivered(f"The request failed: {error.reason}. Check the address.") from None
    if reply.status >= 300:
        named = (
            channel.type == ChannelType.SLACK
            and SLACK_ERROR.fullmatch(reply.text)
            and reply.text not in channel.target
        )
        raise NotDelivered(f"The receiver answered {reply.status} {reply.text if named else reply.phrase}.")


def _email(channel: Channel, _: str, message: JSONObject) -> None:
    if not settings.HIVE_SENDS_EMAIL:
        raise NotDelivered("Hive has no mail server. The operator can name one in EMAIL_URL.")
    body = f"{message['text']}\n\n{message['url']}\n"
    try:
        EmailMessage(f"[Hive] {message['title']}", body, to=recipients(channel)).send()
    except SMTPRecipientsRefused:
        raise NotDelivered("The mail server refused the addresses. Check their spelling.") from None
    except SMTPAuthenticationError:
        raise NotDelivered("The mail server refused the name or password in EMAIL_URL.") from None
    except (OSError, ValueError):
        raise NotDelivered("The mail server did not take the message. Check EMAIL_URL.") from None


TRANSPORTS = {ChannelType.WEBHOOK: _webhook, ChannelType.SLACK: _slack, ChannelType.EMAIL: _email}
