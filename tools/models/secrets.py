from django.db import models

from hive.common.encryption import EncryptedField
from hive.common.fields import JSONTextField
from hive.workspaces.models import User, Workspace
from tools.models.tools import ToolVersion


class Secret(models.Model):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    name = models.CharField(max_length=64)
    value = EncryptedField()
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")  # Whoever last set the value.
    hosts = JSONTextField(default=list)
    shared = models.BooleanField(default=False)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_secret_a_name")]


class Grant(models.Model):
    """A version's use of a secret, and who stands behind that use.

    It counts only while that person owns the secret or is an admin, which every call checks. So a
    tool can be written before its secret is set, and a secret that changes hands follows no
    grant of its last owner.
    """

    version = models.ForeignKey(ToolVersion, models.CASCADE, related_name="grants")
    secret_name = models.CharField(max_length=64, db_index=True)
    host = models.TextField(blank=True)  # As in tools.kinds.base.SecretUse.
    given_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # None: nobody yet.


class Variable(models.Model):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    name = models.CharField(max_length=64)
    value = models.TextField()
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_variable_a_name")]
