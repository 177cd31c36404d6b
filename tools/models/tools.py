from dataclasses import fields
from functools import cached_property

from django.db import models
from django.db.models import Q

from hive.common.fields import JSONTextField
from hive.common.jsontext import JSON
from hive.workspaces.models import Membership, User, Workspace
from tools.kinds.base import Definition


class Visibility(models.TextChoices):
    PRIVATE = "private"
    WORKSPACE = "workspace"
    SHARED = "shared"


class ToolQuerySet(models.QuerySet["Tool"]):
    def live(self, workspace_id: int) -> "ToolQuerySet":
        return self.filter(workspace_id=workspace_id, deleted_at=None)

    def visible_to(self, member: Membership) -> "ToolQuerySet":
        return self.live(member.workspace_id).filter(
            ~Q(visibility=Visibility.PRIVATE) | Q(author_id=member.user_id)
        )

    def hidden_from(self, member: Membership) -> "ToolQuerySet":
        """Other people's private tools, deleted ones too: their history stays private."""
        private = self.filter(workspace_id=member.workspace_id, visibility=Visibility.PRIVATE)
        return private.exclude(author_id=member.user_id)

    def others_private(self, member: Membership) -> "ToolQuerySet":
        return self.hidden_from(member).filter(deleted_at=None)


class Tool(models.Model):
    """A name and the rules that bind every version at once."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    name = models.CharField(max_length=64)
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # None for a built-in.
    source = models.CharField(max_length=10, default="manual")
    # What an import knows this tool by, so that importing again updates it.
    origin = models.TextField(blank=True)
    current = models.ForeignKey("ToolVersion", models.SET_NULL, null=True, related_name="+")
    enabled = models.BooleanField(default=True)
    held_off = models.BooleanField(default=False)  # An admin switched it off, which its author cannot undo.
    visibility = models.CharField(max_length=10, choices=Visibility, default=Visibility.WORKSPACE)
    requires_approval = models.BooleanField(default=False)
    require_passing_cases = models.BooleanField(default=False)
    rate_limit: JSON = JSONTextField(null=True)
    access = JSONTextField(null=True)
    namespace = models.CharField(max_length=64, default="global")
    tags = JSONTextField(default=list)
    # Raised by each save, so that an editor can tell that someone else saved first.
    revision = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)
    # The row outlives deletion, because history and its privacy refer to it.
    deleted_at = models.DateTimeField(null=True)

    objects = ToolQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["workspace", "name"], condition=Q(deleted_at=None), name="one_tool_a_name"
            )
        ]

    @property
    def latest(self) -> "ToolVersion":
        assert self.current is not None  # It is empty only inside the transaction that creates the tool.
        return self.current

    @property
    def is_builtin(self) -> bool:
        return self.source == "builtin"


class ToolVersion(models.Model):
    """What an agent sees and what runs. It never changes. A draft under test has the number 0."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    tool = models.ForeignKey(Tool, models.CASCADE, null=True, related_name="versions")  # None: a new draft.
    number = models.PositiveIntegerField()
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    name = models.CharField(max_length=64)
    display_name = models.CharField(max_length=200)
    kind = models.CharField(max_length=30)
    timeout_seconds = models.FloatField()
    retries = models.PositiveSmallIntegerField()
    description = models.TextField()
    # Ids of everyone who wrote part of what runs. A secret is granted unasked only to a sole writer.
    writers = JSONTextField(default=list)
    # The versions that this one may call, pinned when it was saved.
    callees = models.ManyToManyField("self", symmetrical=False, related_name="callers")
    input_schema = JSONTextField()
    output_schema = JSONTextField(null=True)
    config = JSONTextField()
    auth = JSONTextField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["tool", "number"], condition=Q(number__gt=0), name="one_version_a_number"
            )
        ]

    @cached_property
    def definition(self) -> Definition:
        return Definition(**{field.name: getattr(self, field.name) for field in fields(Definition)})
