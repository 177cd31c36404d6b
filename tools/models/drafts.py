from django.db import models

from hive.common.fields import JSONTextField
from hive.workspaces.models import Membership
from tools.models.tools import Tool, ToolVersion


class Draft(models.Model):
    """A tool in the wizard. Only its writer sees it."""

    id = models.CharField(primary_key=True, max_length=32)
    member = models.ForeignKey(Membership, models.CASCADE, related_name="+")
    tool = models.ForeignKey(Tool, models.CASCADE, null=True, related_name="+")  # None: a new tool.
    # The tool that it was an edit of, if that was deleted meanwhile.
    deleted_tool = models.ForeignKey(Tool, models.CASCADE, null=True, related_name="+")
    revision = models.PositiveIntegerField(null=True)  # The tool's, when `base` was read.
    touched = models.BooleanField(default=False)
    # Raised by each submitted form, so that a late autosave of the page before it is ignored.
    edition = models.PositiveIntegerField(default=0)
    updated_at = models.DateTimeField(auto_now=True)
    raw_schema = models.BooleanField(default=False)  # The parameters are edited as JSON.
    last_test = models.CharField(max_length=32, blank=True)
    problem = JSONTextField(null=True)  # Why the last submission went no further: {step, message, fields}.
    base = JSONTextField(default=dict)  # The tool's fields as the edit began.
    fields = JSONTextField(default=dict)  # As the API spells them. Any may be missing.
    typed = JSONTextField(default=dict)  # By step: form data that is not in `fields` yet.
    shelved = JSONTextField(default=dict)  # By kind: the fields of a kind that was chosen earlier.
    cases = JSONTextField(default=list)  # Kept from tests of a new tool, and created with it.

    @property
    def based_on(self) -> ToolVersion | None:
        """Where the text of a new tool came from. It may be someone else's, which must grant nothing."""
        return self.deleted_tool.latest if self.deleted_tool else None
