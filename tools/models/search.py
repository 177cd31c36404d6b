from django.db import models

from hive.workspaces.models import Workspace


class SearchSettings(models.Model):
    """The service behind a workspace's Web Search."""

    workspace = models.OneToOneField(Workspace, models.CASCADE, primary_key=True, related_name="+")
    provider = models.CharField(max_length=10)
    url = models.CharField(max_length=500, blank=True)  # Empty: the provider's own.
    key_secret = models.CharField(max_length=64, blank=True)
