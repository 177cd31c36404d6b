"""Encrypts everything again, under a new key."""

from allauth.mfa.models import Authenticator
from django.apps import apps
from django.db import connection, transaction

from hive.common.encryption import EncryptedField, cipher, decrypt


@transaction.atomic
def encrypt_again(new_key: str) -> int:
    """Returns the number of values."""

    def again(token: str) -> str:
        return cipher(new_key).encrypt(decrypt(token).encode()).decode()

    count, quoted = 0, connection.ops.quote_name
    fields = [
        field
        for model in apps.get_models()
        for field in model._meta.fields
        if isinstance(field, EncryptedField)
    ]
    with connection.cursor() as cursor:
        for field in fields:
            table, column = quoted(field.model._meta.db_table), quoted(field.attname)
            cursor.execute(f"SELECT id, {column} FROM {table} WHERE {column} <> ''")
            rows = [(again(token), pk) for pk, token in cursor.fetchall()]
            cursor.executemany(f"UPDATE {table} SET {column} = %s WHERE id = %s", rows)
            count += len(rows)
    # Two-factor secrets and the seeds of recovery codes, which django-allauth keeps inside JSON.
    for authenticator in Authenticator.objects.all():
        authenticator.data |= {
            name: again(value) for name, value in authenticator.data.items() if name in ("secret", "seed")
        }
        authenticator.save()
        count += 1
    return count
