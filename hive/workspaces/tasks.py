from celery import shared_task
from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone

from hive.workspaces.models import Invitation


@shared_task
def forget_expired() -> None:
    SessionStore.clear_expired()
    Invitation.objects.filter(expires_at__lt=timezone.now()).delete()
