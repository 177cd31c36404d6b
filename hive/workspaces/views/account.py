"""A person's own account and tokens, which a viewer may change too."""

from allauth.core.ratelimit import consume_or_429
from allauth.mfa.utils import is_mfa_enabled
from django.conf import settings
from django.contrib import messages
from django.core.signing import BadSignature, TimestampSigner
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from hive.common.errors import NotFound, Unavailable
from hive.workspaces import accounts, mail
from hive.workspaces.forms import NameForm
from hive.workspaces.models import Role
from hive.workspaces.pages import MemberRequest, member_view, posted, problems_on
from hive.workspaces.views.entrance import provider

CONFIRMATION_SALT = "hive.confirm_email"


@member_view
def account(request: MemberRequest) -> HttpResponse:
    context = {"two_factor": is_mfa_enabled(request.user), "sends_email": settings.HIVE_SENDS_EMAIL}
    return render(request, "workspaces/account.html", context | provider())


@member_view(write=Role.VIEWER)
@require_POST
def confirmation_send(request: MemberRequest) -> HttpResponse:
    email = request.user.email
    if refusal := consume_or_429(request, action="confirm_email", key=email):
        return refusal
    token = TimestampSigner(salt=CONFIRMATION_SALT).sign_object(email)
    if not mail.send("confirmation", email, link=settings.HIVE_URL + reverse("email_confirm", args=[token])):
        raise Unavailable("Hive could not send mail. An admin can vouch for your address instead.")
    messages.success(request, f"A link is on its way to {email}.")
    return redirect("account")


@member_view(write=Role.VIEWER)
def email_confirm(request: MemberRequest, token: str) -> HttpResponse:
    """It takes both the mailbox and the sign-in, so a mail scanner confirms nothing."""
    try:
        email = TimestampSigner(salt=CONFIRMATION_SALT).unsign_object(
            token, max_age=settings.PASSWORD_RESET_TIMEOUT
        )
    except BadSignature:
        email = None
    if email != request.user.email:
        raise NotFound("This link has expired, or is for another account. Ask for a new one under Account.")
    if request.method != "POST":
        return render(request, "workspaces/email_confirm.html")
    accounts.confirm_email(request.user)
    messages.success(request, "Your address is confirmed.")
    return redirect("account")


@member_view(write=Role.VIEWER)
@never_cache
def token_list(request: MemberRequest) -> HttpResponse:
    form, token = NameForm(posted(request)), None
    if form.is_valid():
        with problems_on(form):
            token = accounts.create_token(form.cleaned_data["name"], by=request.member)
            form = NameForm()
    context = {
        "form": form,
        "token": token,
        "tokens": request.member.tokens.order_by("-pk"),
        "example": f"curl -H 'Authorization: Bearer {token}' {settings.HIVE_URL}/api/v1/tools",
    }
    return render(request, "workspaces/tokens.html", context)


@member_view(write=Role.VIEWER)
@require_POST
def token_revoke(request: MemberRequest, token_id: int) -> HttpResponse:
    accounts.revoke_token(token_id, by=request.member)
    messages.success(request, "The token is revoked.")
    return redirect("token_list")
