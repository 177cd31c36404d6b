from django.db import models

from hive.common.encryption import EncryptedField


class Installation(models.Model):
    """One row. Reading it fails under any key but the one that the database's secrets are encrypted with."""

    key_check = EncryptedField(default="hive")
