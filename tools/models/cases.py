from django.db import models

from hive.common.fields import JSONTextField
from tools.models.tools import Tool


class Case(models.Model):
    """A saved test of a tool: arguments, and what should come of them."""

    tool = models.ForeignKey(Tool, models.CASCADE, related_name="cases")
    name = models.CharField(max_length=100)
    should_succeed = models.BooleanField(default=True)
    error_code = models.CharField(max_length=20, blank=True)  # The failure that is expected, if only one.
    max_latency_ms = models.PositiveIntegerField(null=True)
    checks = JSONTextField(default=list)  # JMESPath expressions that must be true of the result.
    last_run = JSONTextField(null=True)  # A Verdict on a saved version.
    context = JSONTextField(default=dict)
    arguments = JSONTextField(default=dict)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["tool", "name"], name="one_case_a_name")]
