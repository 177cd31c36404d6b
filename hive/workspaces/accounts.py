"""Making users, workspaces and tokens."""

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.utils.text import slugify

from hive.common.errors import Invalid
from hive.common.ids import digest, new_token
from hive.workspaces.changes import audit, changing
from hive.workspaces.models import ApiToken, Membership, User, Workspace


@transaction.atomic
def enrol(email: str, *, workspace: str, role: str) -> Membership:
    """Give a person a role, creating the user and the workspace if need be. It checks no permission."""
    email = email.strip().lower()
    try:
        validate_email(email)
    except ValidationError:
        raise Invalid.field("email", f"{email!r} is not an email address.") from None
    user = User.objects.filter(email=email).first()
    if user is None:
        user = User(email=email, is_operator=not User.objects.exists())
        user.set_unusable_password()
        user.save()
    place, _ = Workspace.objects.get_or_create(slug=slugify(workspace), defaults={"name": workspace})
    with changing(place.pk):
        return Membership.objects.update_or_create(workspace=place, user=user, defaults={"role": role})[0]


def create_token(name: str, *, by: Membership) -> str:
    token = new_token("hive_pat")
    ApiToken.objects.create(membership=by, name=name, digest=digest(token), hint=token[-4:])
    audit(by, "token.created", name)
    return token


def membership_of_token(token: str) -> Membership | None:
    return (
        Membership.objects.select_related("user", "workspace")
        .filter(tokens__digest=digest(token), user__is_active=True)
        .first()
    )
