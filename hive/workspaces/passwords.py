"""Links that set a password. One comes by mail, from a command or from an admin, and works once."""

from django.conf import settings
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db import transaction
from django.urls import reverse

from hive.common.errors import Forbidden, NotFound
from hive.workspaces import mail
from hive.workspaces.accounts import confirm_email
from hive.workspaces.changes import audit
from hive.workspaces.members import check_can_manage, find_member
from hive.workspaces.models import Membership, User

BY_MAIL = "mail"
BY_COMMAND = "command"  # Any other issuer is the id of an admin's membership.


def _tokens(issuer: str) -> PasswordResetTokenGenerator:
    generator = PasswordResetTokenGenerator()
    generator.key_salt = f"hive.password.{issuer}"
    return generator


def password_link(user: User, issuer: str) -> str:
    return settings.HIVE_URL + reverse(
        "password_set", args=[user.pk, issuer, _tokens(issuer).make_token(user)]
    )


def mail_password_link(email: str) -> None:
    user = User.objects.filter(email=email.lower(), is_active=True).first()
    # A password would outlive the provider's own say over someone who has only ever used single sign-on.
    if user and (user.has_usable_password() or not user.email_confirmed or not settings.HIVE_OIDC_ISSUER):
        mail.send("password", user.email, link=password_link(user, BY_MAIL))


def _check_can_reset(user: User, by: Membership) -> None:
    """Whoever holds the link gets the whole account, so it must open nothing that `by` does not rule."""
    places = list(user.memberships.all())
    if (
        not by.is_admin
        or user.is_operator
        or [place.workspace_id for place in places] != [by.workspace_id]
        or places[0].at_least(by.role)
    ):
        raise Forbidden(
            "An admin can reset the password only of someone with a lower role who is in no other workspace. "
            f"Whoever runs this Hive can make a link with: hive reset_password {user.email}"
        )


def create_reset_link(member_id: int, *, by: Membership) -> str:
    member = find_member(member_id, by=by)
    check_can_manage(member, by)
    _check_can_reset(member.user, by)
    audit(by, "password.link_made", member.user.email)
    return password_link(member.user, str(by.pk))


def user_of_link(user_id: int, issuer: str, token: str) -> User:
    user = User.objects.filter(pk=user_id, is_active=True).first()
    gone = NotFound("This link has been used or has expired. Ask for a new one.")
    if user is None or not _tokens(issuer).check_token(user, token):
        raise gone
    if issuer not in (BY_MAIL, BY_COMMAND):
        # Either of the two may have changed role or workspaces since the link was made.
        admin = Membership.objects.filter(pk=int(issuer)).first()
        if admin is None:
            raise gone
        _check_can_reset(user, admin)
    return user


@transaction.atomic
def set_password(user_id: int, issuer: str, token: str, password: str) -> User:
    user = user_of_link(user_id, issuer, token)
    user.set_password(password)
    user.save(update_fields=["password"])
    if issuer != BY_COMMAND:
        # Mail proves the address. After an admin's link, the account may be in other hands.
        confirm_email(user, issuer == BY_MAIL)
    for member in user.memberships.all():
        audit(member, "password.set", user.email)
    return user
