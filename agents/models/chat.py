from django.db import models
from django.db.models import Q

from agents.models.agents import Agent
from hive.common.fields import JSONTextField
from hive.workspaces.models import User, Workspace
from tools.models import Status


class ProviderKind(models.TextChoices):
    OPENAI = "openai", "OpenAI"
    ANTHROPIC = "anthropic", "Anthropic"
    COMPATIBLE = "openai-compatible", "OpenAI-compatible"


class Provider(models.Model):
    """Where the chat finds a model."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    name = models.CharField(max_length=64)
    kind = models.CharField(max_length=20, choices=ProviderKind)
    base_url = models.TextField()
    secret = models.CharField(max_length=64, blank=True)  # The name of the secret that holds the key.
    # Stands behind sending that secret to that address, as the giver of a grant does.
    saved_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    model_names = JSONTextField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_provider_a_name")]


class Conversation(models.Model):
    id = models.CharField(primary_key=True, max_length=32)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="conversations")
    user_id = models.BigIntegerField(null=True)  # The member who has it in the dashboard, or else:
    key_id = models.CharField(max_length=32, blank=True)
    # What its calls carry as `conversation_id`: the id, unless the key's caller chose another.
    handle = models.CharField(max_length=200)
    title = models.CharField(max_length=100)
    updated_at = models.DateTimeField(auto_now=True, db_index=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["agent", "key_id", "handle"], name="one_conversation_a_handle")
        ]
        indexes = [models.Index(fields=["agent", "user_id", "-updated_at"], name="conversation_by_person")]


class Turn(models.Model):
    """A person's message, and the loop that answers it. Its id is the `message_id` of its calls."""

    id = models.CharField(primary_key=True, max_length=32)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="turns")
    status = models.CharField(max_length=17, choices=Status, default=Status.RUNNING)
    # Set after `status`, once its calls are closed too. Until then the sweep looks after it.
    ended_at = models.DateTimeField(null=True)
    worker = models.CharField(max_length=32, blank=True)
    held_until = models.DateTimeField()
    requests = models.PositiveIntegerField(default=0)  # To the model, counting those that a crash cut off.
    repeat_key = models.CharField(max_length=64, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    error = JSONTextField(null=True)  # `code` and `message`, and perhaps `blocked_host`.
    context = JSONTextField(null=True)
    text = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["conversation"], condition=Q(ended_at=None), name="one_open_turn"
            ),
            models.UniqueConstraint(
                fields=["repeat_key"], condition=Q(repeat_key__gt=""), name="one_turn_a_key"
            ),
        ]


class Step(models.Model):
    """One reply of the model."""

    turn = models.ForeignKey(Turn, models.CASCADE, related_name="steps")
    model = models.CharField(max_length=200, blank=True)  # After its format, as in openai/llama3.2.
    input_tokens = models.PositiveIntegerField(null=True)  # None: the provider did not say.
    output_tokens = models.PositiveIntegerField(null=True)
    text = models.TextField(blank=True)
    # What the provider wants back in later requests.
    reasoning = JSONTextField(null=True)

    class Meta:
        ordering = ["pk"]


class ToolUse(models.Model):
    """A call that the model asked for. It copies the outcome, which the log may erase before the model has it."""

    step = models.ForeignKey(Step, models.CASCADE, related_name="uses")
    call_id = models.CharField(max_length=200, blank=True)
    name = models.CharField(max_length=100)
    tool_name = models.CharField(max_length=100)  # Not `name` when the call went through call_tool.
    execution_id = models.CharField(max_length=32, blank=True)
    status = models.CharField(max_length=17, choices=Status, default=Status.QUEUED)
    logged = models.BooleanField(default=True)
    erased = models.BooleanField(default=False)
    latency_ms = models.PositiveIntegerField(null=True)
    error_code = models.CharField(max_length=20, blank=True)
    error_message = models.TextField(blank=True)
    preview = models.TextField(blank=True)  # The start of the result, so that a page never loads all of it.
    arguments = JSONTextField(null=True)
    signature = JSONTextField(null=True)  # Gemini refuses a past call that comes back without its own.
    result = JSONTextField(null=True)

    class Meta:
        ordering = ["pk"]

    @property
    def ended(self) -> bool:
        return self.status in ENDED


ENDED = (Status.SUCCESS, Status.ERROR)
