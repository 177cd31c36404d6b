"""Setting and deleting secrets and variables."""

from urllib.parse import urlsplit

from hive.common.errors import Forbidden, Invalid, NotFound
from hive.common.jsontext import JSONObject
from hive.common.validation import check_fields, object_schema, text_schema
from hive.workspaces.changes import audit, changing, require_role
from hive.workspaces.models import Membership, Role
from tools.grants import may_grant
from tools.limits import MIN_SECRET_LENGTH
from tools.models import Secret, Variable
from tools.names import check_name

SECRET_SCHEMA = object_schema(
    {
        "value": text_schema(16_384),
        "hosts": {"type": "array", "items": text_schema(300), "maxItems": 100},
        "shared": {"type": "boolean"},
    }
)
VARIABLE_SCHEMA = object_schema({"value": text_schema(16_384)}, "value")


def set_secret(name: str, given: JSONObject, *, by: Membership) -> tuple[Secret, bool]:
    """`given` has any of `value`, `hosts` and `shared`; the rest stays. Also returns whether it is new."""
    require_role(by, Role.MEMBER, "set a secret")
    name = name.strip()
    check_name(name)
    check_fields(given, SECRET_SCHEMA)
    with changing(by.workspace_id):
        secret = Secret.objects.filter(workspace_id=by.workspace_id, name=name).first()
        created = secret is None
        if secret is None:
            secret = Secret(workspace_id=by.workspace_id, name=name)
        elif not may_grant(by, secret):
            raise Forbidden(f"{name} belongs to {secret.owner.email}. Only they or an admin can change it.")
        if created or "value" in given:
            secret.value, secret.owner = given.get("value", "").strip(), by.user
        if "hosts" in given:
            secret.hosts = list(
                dict.fromkeys(_read_host(host.strip()) for host in given["hosts"] if host.strip())
            )
        secret.shared = given.get("shared", secret.shared)
        if len(secret.value) < MIN_SECRET_LENGTH:
            raise Invalid.field("value", f"must have at least {MIN_SECRET_LENGTH} characters.")
        if secret.shared and not secret.hosts:
            raise Invalid.field("hosts", "must list where a shared secret may go.")
        secret.save()
        audit(by, "secret.created" if created else "secret.changed", name, ", ".join(given))
    return secret, created


def delete_secret(name: str, *, by: Membership) -> None:
    require_role(by, Role.MEMBER, "delete a secret")
    with changing(by.workspace_id):
        secret = Secret.objects.filter(workspace_id=by.workspace_id, name=name).first()
        if secret is None:
            raise NotFound(f"There is no secret named {name[:100]}.")
        if not may_grant(by, secret):
            raise Forbidden(f"{name} belongs to {secret.owner.email}. Only they or an admin can delete it.")
        secret.delete()
        audit(by, "secret.deleted", name)


def set_variable(name: str, value: str, *, by: Membership) -> tuple[Variable, bool]:
    require_role(by, Role.ADMIN, "set a variable")
    name = name.strip()
    check_name(name)
    check_fields({"value": value}, VARIABLE_SCHEMA)
    with changing(by.workspace_id):
        audit(by, "variable.set", name)
        return Variable.objects.update_or_create(
            workspace_id=by.workspace_id, name=name, defaults={"value": value.strip()}
        )


def delete_variable(name: str, *, by: Membership) -> None:
    require_role(by, Role.ADMIN, "delete a variable")
    with changing(by.workspace_id):
        if not Variable.objects.filter(workspace_id=by.workspace_id, name=name).delete()[0]:
            raise NotFound(f"There is no variable named {name[:100]}.")
        audit(by, "variable.deleted", name)


def lists_host(secret: Secret, host: str) -> bool:
    """An entry without a port covers every port of its host."""
    try:
        actual = urlsplit(f"//{host}")
        ports = (actual.port,) if actual.port else (80, 443)
    except ValueError:
        return False
    entries = (urlsplit(f"//{entry}") for entry in secret.hosts)
    return any(entry.hostname == actual.hostname and entry.port in (None, *ports) for entry in entries)


def _read_host(text: str) -> str:
    """People paste whole URLs."""
    try:
        parts = urlsplit(text if "://" in text else f"//{text}")
        if parts.hostname and parts.port != 0 and not set(parts.netloc) & set("*@ ,"):
            return parts.netloc.lower()
    except ValueError:
        pass
    raise Invalid.field("hosts", "must each be one host, such as api.example.com or db.example.com:5432.")
