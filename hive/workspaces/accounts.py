"""Users, their first membership and their tokens."""

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import F, Q
from django.utils.text import slugify

from hive.common.errors import Invalid, NotFound
from hive.common.ids import digest, new_token
from hive.workspaces.changes import audit, changing
from hive.workspaces.models import ApiToken, Membership, User, Workspace

MAX_NAME = 100


def clean_email(email: str) -> str:
    email = email.strip().lower()
    try:
        validate_email(email)
    except ValidationError:
        raise Invalid.field("email", f"{email[:80]!r} is not an email address.") from None
    if len(email) > 254:
        raise Invalid.field("email", "An email address has at most 254 characters.")
    return email


def clean_name(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME or not name.isprintable():
        raise Invalid.field("name", f"A name has 1 to {MAX_NAME} printable characters.")
    return name


def slug_of(name: str) -> str:
    return slugify(name, allow_unicode=True)[:90] or "workspace"


def slug_meant(typed: str) -> str:
    """People know a workspace by its name, which the first one's slug never followed, nor a renamed one's."""
    slug = slug_of(typed)
    namesakes = list(Workspace.objects.filter(name__iexact=typed.strip()).values_list("slug", flat=True))
    if not namesakes or Workspace.objects.filter(slug=slug).exists():
        return slug
    if len(namesakes) > 1:
        raise Invalid(
            f"Several workspaces have that name. Give one of their slugs: {', '.join(namesakes[:50])}."
        )
    return namesakes[0]


def new_user(email: str, password: str | None = None) -> User:
    user = User(email=email, is_operator=not User.objects.exists())
    user.set_password(password)
    user.save()
    return user


@transaction.atomic
def enrol(email: str, *, workspace: str, role: str) -> Membership:
    """Give a person a role, creating the user and the workspace if need be. It checks no permission."""
    email = clean_email(email)
    user = User.objects.filter(email=email).first() or new_user(email)
    name = clean_name(workspace)
    place, _ = Workspace.objects.get_or_create(slug=slug_meant(name), defaults={"name": name})
    with changing(place.pk):
        return Membership.objects.update_or_create(workspace=place, user=user, defaults={"role": role})[0]


@transaction.atomic
def make_operator(member: Membership) -> None:
    """There is one, so the last one stops being it. It checks no permission."""
    User.objects.update(is_operator=Q(pk=member.user_id))
    audit(member, "operator.changed", member.user.email, "By the create_user command.")


@transaction.atomic
def confirm_email(user: User, confirmed: bool = True) -> None:
    if user.email_confirmed != confirmed:
        user.email_confirmed = confirmed
        user.save(update_fields=["email_confirmed"])
        # Access conditions read this, in each of the person's workspaces.
        Workspace.objects.filter(memberships__user=user).update(revision=F("revision") + 1)


@transaction.atomic
def create_token(name: str, *, by: Membership) -> str:
    name = clean_name(name)
    token = new_token("hive_pat")
    ApiToken.objects.create(membership=by, name=name, digest=digest(token), hint=token[-4:])
    audit(by, "token.created", name)
    return token


def revoke_token(token_id: int, *, by: Membership) -> None:
    with changing(by.workspace_id):
        token = by.tokens.filter(pk=token_id).first()
        if token is None:
            raise NotFound("You have no such token. It may have been revoked already.")
        token.delete()
        audit(by, "token.revoked", token.name)


def membership_of_token(token: str) -> Membership | None:
    return (
        Membership.objects.select_related("user", "workspace")
        .filter(tokens__digest=digest(token), user__is_active=True)
        .first()
    )
