"""Encryption at rest, under a key derived from HIVE_SECRET_KEY."""

from base64 import urlsafe_b64encode
from functools import cache
from typing import Any

from cryptography.fernet import Fernet
from django.conf import settings
from django.db import models
from django.utils.crypto import salted_hmac


@cache
def cipher(secret_key: str) -> Fernet:
    key = salted_hmac("hive.encryption", "at rest", secret=secret_key, algorithm="sha256").digest()
    return Fernet(urlsafe_b64encode(key))


def encrypt(text: str) -> str:
    return cipher(settings.SECRET_KEY).encrypt(text.encode()).decode()


def decrypt(token: str) -> str:
    return cipher(settings.SECRET_KEY).decrypt(token).decode()


class EncryptedField(models.TextField):
    """Plain text in Python and cipher text in the database. Key rotation finds every such column."""

    def from_db_value(self, value: str | None, *_: Any) -> str | None:
        return value and decrypt(value)

    def get_prep_value(self, value: Any) -> str | None:
        return value and encrypt(value)
