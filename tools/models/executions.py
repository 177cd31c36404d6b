from django.db import models
from django.db.models import Q

from hive.common.fields import JSONTextField
from hive.common.jsontext import JSON, Encoded
from hive.workspaces.models import Membership, Workspace
from tools.models.tools import Tool


class Status(models.TextChoices):
    QUEUED = "queued"
    AWAITING_APPROVAL = "awaiting_approval", "Awaiting approval"
    RUNNING = "running"
    SUCCESS = "success", "Succeeded"
    ERROR = "error", "Failed"


class Source(models.TextChoices):
    TEST = "test"
    API = "api", "API"
    MCP = "mcp", "MCP"
    CHAT = "chat"


class ExecutionQuerySet(models.QuerySet["Execution"]):
    def visible_to(self, member: Membership) -> "ExecutionQuerySet":
        """Leaves out other people's private tools, and their tests of tools that are not saved yet."""
        hidden = list(Tool.objects.hidden_from(member).values_list("pk", flat=True))
        others_drafts = Q(tool_id=0, source=Source.TEST) & ~Q(user_id=member.user_id)
        return self.filter(workspace_id=member.workspace_id).exclude(Q(tool_id__in=hidden) | others_drafts)

    def pending(self) -> "ExecutionQuerySet":
        return self.filter(finished_at=None)

    def without_payloads(self) -> "ExecutionQuerySet":
        return self.defer("caller", "context", "arguments", "metadata", "detail", "result")


class Execution(models.Model):
    """One call. It holds plain ids and names, so history outlives what it refers to.

    The large columns come last: SQLite reads a row from its start.
    """

    id = models.CharField(primary_key=True, max_length=32)  # Sorts by time: see hive.common.ids.
    workspace_id = models.BigIntegerField()
    tool_id = models.BigIntegerField(default=0)  # 0: an unknown name, or a draft of a new tool.
    tool_name = models.CharField(max_length=64)
    version_id = models.BigIntegerField(default=0)
    version = models.PositiveIntegerField(default=0)
    agent_id = models.CharField(max_length=32, blank=True)
    agent_name = models.CharField(max_length=100, blank=True)
    user_id = models.BigIntegerField()
    source = models.CharField(max_length=4, choices=Source)
    status = models.CharField(max_length=17, choices=Status)
    parent_id = models.CharField(max_length=32, blank=True)
    conversation_id = models.CharField(max_length=200, blank=True)
    message_id = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField()
    deadline = models.DateTimeField()  # For the approval while one is awaited, then for the call.
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    latency_ms = models.PositiveIntegerField(null=True)  # The run alone. None if it never ran.
    wait_ms = models.PositiveIntegerField(null=True)  # In the queue, not counting an approval.
    result_size = models.PositiveIntegerField(default=0)
    worker = models.CharField(max_length=32, blank=True)
    counted = models.BooleanField(default=False)  # It has been added to the rollups.
    # False when the agent's log is off: the payloads are erased once the outcome is delivered.
    logged = models.BooleanField(default=True)
    delivered = models.BooleanField(default=False)  # Kept only for unlogged and repeatable calls.
    # A digest of what makes a later request a repeat of this one.
    repeat_key = models.CharField(max_length=64, blank=True)
    request_digest = models.CharField(max_length=64, blank=True)  # Tells a repeat from a reused key.
    decided_by = models.EmailField(blank=True)
    error_code = models.CharField(max_length=20, blank=True)
    error_reason = models.CharField(max_length=80, blank=True)  # A label without ids or numbers.
    error_fields = JSONTextField(null=True)  # For invalid arguments: what is wrong, by parameter.
    error_message = models.TextField(blank=True)
    caller: JSON = JSONTextField(null=True)  # The frozen Caller, until the call ends.
    context = JSONTextField(null=True)
    metadata = JSONTextField(null=True)
    arguments: JSON = JSONTextField(null=True)
    detail = JSONTextField(null=True)  # For operators alone: see tools.kinds.base.Call.detail.
    result = JSONTextField(null=True)

    objects = ExecutionQuerySet.as_manager()
    # Where `store` has read the row: a large result is then sent on without being encoded again.
    stored_result: Encoded | None = None

    class Meta:
        indexes = [
            models.Index(fields=["workspace_id", "id"], name="execution_by_workspace"),
            models.Index(fields=["tool_id", "id"], name="execution_by_tool"),
            models.Index(fields=["agent_id", "id"], name="execution_by_agent"),
            models.Index(
                fields=["status", "workspace_id", "id"],
                condition=Q(finished_at=None),
                name="execution_pending",
            ),
            models.Index(fields=["id"], condition=Q(counted=False), name="execution_uncounted"),
            models.Index(
                fields=["id"], condition=Q(logged=False, delivered=False), name="execution_unerased"
            ),
            models.Index(fields=["parent_id"], condition=Q(parent_id__gt=""), name="execution_by_parent"),
            # For the log's filters. An agent's successful call is in none, unless it names a conversation.
            models.Index(fields=["workspace_id", "id"], condition=Q(status="error"), name="execution_errors"),
            models.Index(fields=["tool_id", "id"], condition=Q(status="error"), name="execution_tool_errors"),
            models.Index(fields=["workspace_id", "id"], condition=Q(source="test"), name="execution_tests"),
            models.Index(
                fields=["workspace_id", "conversation_id", "id"],
                condition=Q(conversation_id__gt=""),
                name="execution_by_conversation",
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["repeat_key"], condition=Q(repeat_key__gt=""), name="one_call_a_key"
            )
        ]

    @property
    def ended(self) -> bool:
        return self.finished_at is not None

    @property
    def parties(self) -> tuple[int | str, ...]:
        """Those whose share of a process's capacity the call takes."""
        return (self.tool_id, self.agent_id)


class CallCount(models.Model):
    """Calls made against one cap. It is here and not in Redis, so that losing Redis resets no cap."""

    key = models.CharField(primary_key=True, max_length=64)
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    calls = models.PositiveIntegerField(default=0)
    expires_at = models.DateTimeField(db_index=True)


class RuntimeParams(models.Model):
    """`agent.runtimeParams` for one conversation."""

    key = models.CharField(primary_key=True, max_length=64)
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    updated_at = models.DateTimeField(auto_now=True, db_index=True)
    values = JSONTextField(default=dict)


class WorkerHeartbeat(models.Model):
    """A worker that runs calls. It is in the database so that losing Redis interrupts no call."""

    id = models.CharField(primary_key=True, max_length=32)
    host = models.CharField(max_length=255)
    pid = models.PositiveIntegerField()
    running = models.PositiveIntegerField(default=0)
    started_at = models.DateTimeField(auto_now_add=True)
    seen_at = models.DateTimeField()
