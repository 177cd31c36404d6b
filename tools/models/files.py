from django.db import models

from hive.workspaces.models import User, Workspace


class File(models.Model):
    """Kept in the database, so that every worker sees it."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    name = models.CharField(max_length=255)
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    size = models.PositiveIntegerField()
    updated_at = models.DateTimeField(auto_now=True)
    content = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_file_a_name")]
