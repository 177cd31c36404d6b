from datetime import timedelta

from django.db import models
from django.utils import timezone

from hive.common.encryption import EncryptedField
from hive.common.fields import JSONTextField
from hive.workspaces.models import Membership

SILENCE_LIMIT = timedelta(minutes=2)  # A worker reports progress far more often than this.


class Import(models.Model):
    """One visit to the Import page, from the paste to the outcome. Only its member sees it."""

    class State(models.TextChoices):
        READING = "reading"
        FAILED = "failed"
        READY = "ready"
        SAVING = "saving"
        DONE = "done"

    id = models.CharField(primary_key=True, max_length=40)
    member = models.ForeignKey(Membership, models.CASCADE, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.READING)
    claimed = models.BooleanField(default=False)  # By a worker, for the present state.
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    updated_at = models.DateTimeField(default=timezone.now)
    file_name = models.CharField(max_length=200, blank=True)
    # What the page shows in the present state: the problem, the preview or the outcome.
    report = JSONTextField(default=dict)
    # Both are JSON and may hold credentials, so they are emptied when the import ends.
    source = EncryptedField(blank=True)
    plan = EncryptedField(blank=True)

    @property
    def is_working(self) -> bool:
        return self.state in (self.State.READING, self.State.SAVING)

    @property
    def has_stalled(self) -> bool:
        return self.is_working and timezone.now() - self.updated_at > SILENCE_LIMIT
