"""The link that creates the first owner. It works only while there is none."""

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac

from hive.common.errors import NotFound
from hive.workspaces.accounts import clean_name, enrol
from hive.workspaces.changes import audit, changing
from hive.workspaces.models import Membership, Role, Workspace


def has_owner() -> bool:
    return Membership.objects.filter(role=Role.OWNER).exists()


def _token() -> str:
    return salted_hmac("hive.first_owner", "", algorithm="sha256").hexdigest()[:40]


def first_owner_link() -> str | None:
    return None if has_owner() else settings.HIVE_URL + reverse("first_owner", args=[_token()])


def check_first_owner_token(token: str) -> None:
    if has_owner():
        raise NotFound("This Hive already has an owner. Sign in, or ask them for an invitation.")
    if not constant_time_compare(token, _token()):
        raise NotFound("This link is not whole. Copy it again from the terminal where Hive runs.")


@transaction.atomic
def create_first_owner(token: str, *, email: str, password: str, name: str) -> Membership:
    # The slug is the one that commands use unless told otherwise. Its row lock lets only one request win.
    workspace, _ = Workspace.objects.get_or_create(slug="default")
    with changing(workspace.pk):
        check_first_owner_token(token)
        Workspace.objects.filter(pk=workspace.pk).update(name=clean_name(name))
        owner = enrol(email, workspace="default", role=Role.OWNER)
        owner.user.set_password(password)
        owner.user.save(update_fields=["password"])
        audit(owner, "workspace.created", owner.workspace.name)
    return owner
