from typing import TypeVar

from django.db import models
from django.db.models import Q
from django.utils import timezone

from hive.common.encryption import EncryptedField
from hive.common.fields import JSONTextField
from hive.workspaces.models import Membership, User, Workspace
from tools.models import Tool

Row = TypeVar("Row", bound=models.Model)


class ChannelType(models.TextChoices):
    SLACK = "slack"
    WEBHOOK = "webhook"
    EMAIL = "email"


class Statistic(models.TextChoices):
    P95 = "p95", "p95"
    AVERAGE = "average"
    MAXIMUM = "maximum"


class AboutToolQuerySet(models.QuerySet[Row]):
    def visible_to(self, member: Membership) -> "AboutToolQuerySet[Row]":
        return self.filter(workspace_id=member.workspace_id).exclude(
            tool__in=Tool.objects.hidden_from(member)
        )


class Channel(models.Model):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")  # Whoever last set the target.
    name = models.CharField(max_length=100)
    type = models.CharField(max_length=10, choices=ChannelType)
    target = EncryptedField()
    signing_secret = EncryptedField(blank=True)
    announce_approvals = models.BooleanField(default=False)
    last_sent_at = models.DateTimeField(null=True)
    last_error = models.TextField(blank=True)  # Of the latest try: a success clears it.
    last_error_at = models.DateTimeField(null=True)
    # One sender at a time keeps messages in order. The claim runs out, so a crash only delays them.
    claimed_until = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_channel_a_name")]


class AlertRule(models.Model):
    """It fires for a tool when any of its conditions is met."""

    id = models.CharField(primary_key=True, max_length=32)
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    tool = models.ForeignKey(Tool, models.CASCADE, null=True, related_name="+")  # None: each tool.
    error_threshold = models.PositiveIntegerField(null=True)
    error_rate_threshold = models.FloatField(null=True)
    min_calls = models.PositiveIntegerField(default=5)  # With fewer, a rate says little.
    latency_threshold_ms = models.PositiveIntegerField(null=True)
    latency_statistic = models.CharField(max_length=10, choices=Statistic, default=Statistic.P95)
    silence = models.BooleanField(default=False)
    window_minutes = models.PositiveIntegerField(default=5)
    channel = models.ForeignKey(Channel, models.SET_NULL, null=True, related_name="rules")
    muted_until = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects = AboutToolQuerySet["AlertRule"].as_manager()

    @property
    def muted(self) -> bool:
        return self.muted_until is not None and self.muted_until > timezone.now()


class Alert(models.Model):
    """One time that a rule fired."""

    id = models.CharField(primary_key=True, max_length=32)
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    rule = models.ForeignKey(AlertRule, models.SET_NULL, null=True, related_name="alerts")
    tool = models.ForeignKey(Tool, models.CASCADE, null=True, related_name="+")  # None: all were silent.
    told = models.ForeignKey(Channel, models.SET_NULL, null=True, related_name="+")  # It hears the end too.
    fired_at = models.DateTimeField()
    resolved_at = models.DateTimeField(null=True)
    summary = models.TextField()
    link = models.TextField()  # To the calls, without the host.
    facts = JSONTextField()  # What a webhook receives.

    objects = AboutToolQuerySet["Alert"].as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["workspace", "id"], name="alert_history"),
            models.Index(fields=["workspace"], condition=Q(resolved_at=None), name="alert_firing"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["rule", "tool"], condition=Q(resolved_at=None), name="one_alert_a_tool"
            ),
            models.UniqueConstraint(
                fields=["rule"], condition=Q(resolved_at=None, tool=None), name="one_silence_a_rule"
            ),
        ]


class Delivery(models.Model):
    """A message for a channel. It is stored together with what it announces, so a crash cannot lose it."""

    id = models.CharField(primary_key=True, max_length=32)
    channel = models.ForeignKey(Channel, models.CASCADE, related_name="deliveries")
    tool = models.ForeignKey(Tool, models.CASCADE, null=True, related_name="+")
    subject = models.CharField(max_length=32)  # The id of an alert, or of a call that awaits approval.
    event = models.CharField(max_length=20)
    payload = JSONTextField()
    tries = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(null=True, default=timezone.now)  # None once it is sent, or given up.

    class Meta:
        indexes = [models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="delivery_due")]
        constraints = [
            models.UniqueConstraint(fields=["subject", "channel", "event"], name="one_message_an_event")
        ]
