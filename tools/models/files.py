from hashlib import sha256

from django.db import models

from hive.workspaces.models import Membership, User, Workspace


class FileQuerySet(models.QuerySet["File"]):
    def in_workspace(self, workspace_id: int) -> "FileQuerySet":
        """By name, and without their content. Everyone in a workspace may see and attach all its files."""
        return self.filter(workspace_id=workspace_id).defer("content").order_by("name")


class File(models.Model):
    """Kept in the database, so that every worker sees it."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    name = models.CharField(max_length=255)
    # Who first uploaded it, or made the key of the agent that wrote it.
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    is_upload = models.BooleanField(default=True)
    # The agent that wrote it. Empty for an upload, and for a member's own test of File Writer.
    agent_id = models.CharField(max_length=32, blank=True)
    agent_name = models.CharField(max_length=100, blank=True)
    is_database = models.BooleanField(default=False)
    size = models.PositiveIntegerField()
    digest = models.CharField(max_length=64)  # Workers keep what they made of the content under this.
    updated_at = models.DateTimeField(auto_now=True)
    content = models.BinaryField()

    objects = FileQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_file_a_name")]

    def fill(self, content: bytes) -> None:
        self.content = content
        self.size = len(content)
        self.digest = sha256(content).hexdigest()
        self.is_database = content.startswith(b"SQLite format 3\0")

    def changeable_by(self, member: Membership) -> bool:
        return member.is_admin or (member.can_write and self.owner_id == member.user_id)
