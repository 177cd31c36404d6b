import pytest
from django.test import override_settings


@pytest.fixture
def quick_passwords():
    with override_settings(PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"]):
        yield


@pytest.fixture
def outbox():
    from django.core import mail

    mail.outbox = []
    with override_settings(
        HIVE_SENDS_EMAIL=True, EMAIL_BACKEND="django.core.mail.backends.locmem.EmailBackend"
    ):
        yield mail.outbox
