from django.db import models


class Rollup(models.Model):
    """The sum of some ended calls over one stretch of time. monitoring.figures.tiers lists the kinds."""

    key = models.CharField(primary_key=True, max_length=120)  # The next seven columns, in their order.
    tier = models.CharField(max_length=2)
    start = models.BigIntegerField()  # Seconds since 1970.
    workspace_id = models.BigIntegerField()
    tool_id = models.BigIntegerField()  # 0: unknown names. Minus a user's id: their unsaved drafts.
    version = models.PositiveIntegerField()
    test = models.BooleanField()
    agent_id = models.CharField(max_length=32, blank=True)

    calls = models.BigIntegerField()
    errors = models.BigIntegerField()
    timed = models.BigIntegerField()  # Calls that ran, and so have a latency.
    run_ms = models.BigIntegerField()
    wait_ms = models.BigIntegerField()
    result_bytes = models.BigIntegerField()
    slowest_ms = models.BigIntegerField()
    largest_result = models.BigIntegerField()
    latencies = models.BinaryField()
    # Counts, as JSON text or empty. A page reads thousands of rows, and decodes only those that it shows.
    reasons = models.TextField(blank=True)
    parameters = models.TextField(blank=True)
    longest_ms = models.BigIntegerField()  # From being made to ending, with all its waiting.

    class Meta:
        indexes = [
            models.Index(fields=["tier", "workspace_id", "tool_id", "start"], name="rollup_by_tool"),
            models.Index(fields=["tier", "workspace_id", "agent_id", "start"], name="rollup_by_agent"),
        ]


class FoldTurn(models.Model):
    """One row, which counts the folds. Of two that overlap, only the first to raise it is stored."""

    number = models.BigIntegerField(default=0)
