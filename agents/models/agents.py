from django.db import models

from hive.common.fields import JSONTextField
from hive.workspaces.models import Role, User, Workspace
from tools.models import File, Tool, ToolVersion


class Agent(models.Model):
    id = models.CharField(primary_key=True, max_length=32)
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    name = models.CharField(max_length=100)
    model = models.CharField(max_length=200, blank=True)
    system_prompt = models.TextField(blank=True)
    params = JSONTextField(default=dict)
    files = models.ManyToManyField(File, related_name="agents")
    require_approval = models.BooleanField(default=False)
    log_executions = models.BooleanField(default=True)
    max_calls_per_message = models.PositiveIntegerField(null=True)
    list_tools_in_prompt = models.BooleanField(default=True)
    # Expose only search_tools and call_tool, for an agent with hundreds of tools.
    tool_search = models.BooleanField(default=False)
    # Raised by each save, so that an editor can tell that someone else saved first.
    revision = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)


class AssignmentQuerySet(models.QuerySet["Assignment"]):
    def live(self) -> "AssignmentQuerySet":
        return self.filter(tool__deleted_at=None)

    def outdated(self) -> "AssignmentQuerySet":
        return self.filter(pinned__isnull=False).exclude(pinned=models.F("tool__current"))


class Assignment(models.Model):
    """A tool that is ticked for an agent."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="assignments")
    tool = models.ForeignKey(Tool, models.CASCADE, related_name="assignments")
    pinned = models.ForeignKey(ToolVersion, models.CASCADE, null=True, related_name="+")  # None: follow.
    max_calls_per_conversation = models.PositiveIntegerField(null=True)
    attached_by = models.ForeignKey(User, models.PROTECT, related_name="+")

    objects = AssignmentQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "tool"], name="one_assignment_a_tool")]

    @property
    def version(self) -> ToolVersion:
        return self.pinned or self.tool.latest


class AgentKey(models.Model):
    id = models.CharField(primary_key=True, max_length=32)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="keys")
    maker = models.ForeignKey(User, models.PROTECT, related_name="+")
    name = models.CharField(max_length=100, blank=True)
    role = models.CharField(max_length=10, choices=Role)
    context = JSONTextField(default=dict)  # A caller cannot override these.
    digest = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=20)
    created_at = models.DateTimeField(auto_now_add=True)
