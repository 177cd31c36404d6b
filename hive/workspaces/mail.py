import logging
from typing import Any

from django.conf import settings
from django.core.mail import send_mail
from django.template.loader import render_to_string

log = logging.getLogger(__name__)


def send(template: str, to: str, **context: Any) -> bool:
    """Whether the message went out. A template's first line is its subject."""
    if not settings.HIVE_SENDS_EMAIL:
        return False
    subject, _, body = render_to_string(f"workspaces/mail/{template}.txt", context).partition("\n")
    try:
        send_mail(subject, body.strip(), None, [to])
    except OSError:
        log.exception("The mail server did not take a message")
        return False
    return True
