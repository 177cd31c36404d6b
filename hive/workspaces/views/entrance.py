"""The ways in for someone who cannot sign in yet."""

from allauth.account.utils import perform_login
from allauth.core.ratelimit import consume_or_429
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.module_loading import import_string
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from hive.common.errors import NotFound, Unavailable
from hive.workspaces import invitations, passwords, setup
from hive.workspaces.forms import EmailForm, FirstOwnerForm, PasswordForm
from hive.workspaces.models import User
from hive.workspaces.pages import View, posted, problems_on, switch_to


def allauth_view(path: str) -> View:
    """Imported on first use: the two-factor views alone bring in megabytes that most processes never need."""
    return lambda request, /, *args, **kwargs: import_string(f"allauth.{path}")(request)


def sign_in(request: HttpRequest) -> HttpResponse:
    view = import_string("allauth.account.views.LoginView")
    return view.as_view(extra_context={"has_owner": setup.has_owner, **provider()})(request)


def provider() -> dict[str, str]:
    return {"provider": settings.HIVE_OIDC_NAME if settings.HIVE_OIDC_ISSUER else ""}


def _oidc(request: HttpRequest, step: str, provider_id: str) -> HttpResponse:
    if not settings.HIVE_OIDC_ISSUER:
        raise NotFound("Single sign-on is not set up here.")
    view = import_string(f"allauth.socialaccount.providers.openid_connect.views.{step}")
    try:
        return view(request, provider_id)
    except OSError:
        raise Unavailable(f"Hive could not reach {settings.HIVE_OIDC_ISSUER}. Try again shortly.") from None


@require_POST
def single_sign_on(request: HttpRequest) -> HttpResponse:
    return _oidc(request, "login", "oidc")


def single_sign_on_callback(request: HttpRequest, provider_id: str) -> HttpResponse:
    return _oidc(request, "callback", provider_id)


@never_cache
def first_owner(request: HttpRequest, token: str) -> HttpResponse:
    setup.check_first_owner_token(token)
    form = FirstOwnerForm(posted(request))
    if form.is_valid():
        with problems_on(form):
            fields = {name: form.cleaned_data[name] for name in ("email", "password", "name")}
            owner = setup.create_first_owner(token, **fields)
            welcome = import_string(settings.HIVE_WELCOME) if form.cleaned_data["examples"] else None
            return perform_login(request, owner.user, redirect_url=welcome and welcome(request, owner))
    return render(request, "workspaces/first_owner.html", {"form": form})


@never_cache
def invitation_accept(request: HttpRequest, token: str) -> HttpResponse:
    invitation = invitations.find_invitation(token)
    form = PasswordForm(posted(request))
    if request.method == "POST" and request.user.is_authenticated:
        switch_to(request, invitations.accept_invitation(token, user=request.user))
        return redirect("/")
    if form.is_valid():
        member = invitations.accept_invitation(token, password=form.cleaned_data["password"])
        return perform_login(request, member.user)
    has_account = User.objects.filter(email=invitation.email).exists()
    context = {"form": form, "invitation": invitation, "has_account": has_account, **provider()}
    return render(request, "workspaces/invitation.html", context)


def password_forgotten(request: HttpRequest) -> HttpResponse:
    form = EmailForm(posted(request))
    if form.is_valid():
        email = form.cleaned_data["email"].lower()
        if refusal := consume_or_429(request, action="reset_password", key=email):
            return refusal
        passwords.mail_password_link(email)
    context = {"form": form, "sends_email": settings.HIVE_SENDS_EMAIL}
    return render(request, "workspaces/password_forgotten.html", context)


@never_cache
def password_set(request: HttpRequest, user_id: int, issuer: str, token: str) -> HttpResponse:
    user = passwords.user_of_link(user_id, issuer, token)
    form = PasswordForm(posted(request))
    if form.is_valid():
        user = passwords.set_password(user_id, issuer, token, form.cleaned_data["password"])
        messages.success(request, "Your password is set.")
        return perform_login(request, user)  # This still asks for the second factor.
    return render(request, "workspaces/password_set.html", {"form": form, "email": user.email})
