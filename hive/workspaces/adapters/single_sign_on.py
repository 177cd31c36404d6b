from typing import Any

from allauth.account.utils import perform_login
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from django.conf import settings
from django.http import HttpRequest

from hive.common.errors import Forbidden, Unauthorized
from hive.workspaces.accounts import confirm_email, new_user
from hive.workspaces.invitations import open_invitations
from hive.workspaces.models import User


class SingleSignOnAdapter(DefaultSocialAccountAdapter):
    """The provider vouches for an email address, and Hive decides whose account that opens."""

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        user = _account_for(_vouched_email(sociallogin), request)
        confirm_email(user)
        destination = sociallogin.get_redirect_url(request)
        raise ImmediateHttpResponse(perform_login(request, user, redirect_url=destination))

    def on_authentication_error(self, request: HttpRequest, provider: Any, **details: Any) -> None:
        cause = details.get("exception") or request.GET.get("error") or "it was started too long ago"
        raise Unauthorized(f"Signing in with {settings.HIVE_OIDC_NAME} did not finish: {cause}. Try again.")


def _vouched_email(sociallogin: SocialLogin) -> str:
    for address in sociallogin.email_addresses:
        if address.verified or settings.HIVE_OIDC_TRUST_EMAIL:
            return address.email.lower()
    raise Forbidden("The provider sent no verified email address. Verify yours there, then try again.")


def _account_for(email: str, request: HttpRequest) -> User:
    user = User.objects.filter(email=email).first()
    if user is None:
        if not open_invitations().filter(email=email).exists():
            raise Forbidden(f"{email} has no account here. Ask an admin of your workspace for an invitation.")
        return new_user(email)
    # Anyone who held an invitation or a reset link could have chosen this password, and would keep it.
    if user.has_usable_password() and not user.email_confirmed and request.user != user:
        raise Forbidden(
            f"{email} has a password here. Sign in with it once, then confirm your address under Settings → Account."
        )
    return user
