"""The Secrets settings, and the dialog that sets a secret from any page."""

import re

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from hive.common.errors import Forbidden, Invalid
from hive.common.validation import storable
from hive.workspaces.models import Role
from hive.workspaces.pages import MemberRequest, add_problem, member_view, posted
from tools import secrets
from tools.models import Secret
from tools.secret_users import users_by_secret
from tools.widgets import PLAIN_TYPING, mono_input

TAKEN = "This name is taken. Choose another, or change the one in the list."


class WriteOnlyInput(forms.Textarea):
    """A textarea, since a key can have several lines. It never shows a value: htmx keeps what was typed."""

    def format_value(self, value: object) -> None:
        return None


class SecretForm(forms.Form):
    name = forms.CharField(widget=mono_input("STOCK_API_KEY"))
    value = forms.CharField(
        required=False,
        widget=WriteOnlyInput({"class": "mono masked", "rows": 2, "hx-preserve": "true", **PLAIN_TYPING}),
        help_text="It is encrypted, and never shown again.",
    )
    hosts = forms.CharField(
        required=False,
        widget=mono_input("api.example.com"),
        help_text="Optional. If any are listed, the secret goes to no other host, and code cannot read it.",
    )
    shared = forms.BooleanField(required=False, label="Let every member's tools send it to these hosts")


@member_view
def secret_list(request: MemberRequest) -> HttpResponse:
    users = users_by_secret(request.member)
    stored = (
        Secret.objects.filter(workspace_id=request.member.workspace_id).select_related("owner").defer("value")
    )
    rows = [(secret, users.pop(secret.name, [])) for secret in stored.order_by("name")]
    return render(request, "tools/settings/secrets.html", {"rows": rows, "unset": users.items()})


@member_view(role=Role.MEMBER)
def secret_set(request: MemberRequest) -> HttpResponse:
    """`?name=` fixes the name. Without it the secret is new, so that none is replaced by accident."""
    stored = Secret.objects.filter(workspace_id=request.member.workspace_id).defer("value")
    name = storable(request.GET.get("name", ""))
    secret = stored.filter(name=name).first()
    initial = {"name": name} | ({"hosts": ", ".join(secret.hosts), "shared": secret.shared} if secret else {})
    form = SecretForm(posted(request), initial=initial, auto_id="secret_%s")
    form.fields["name"].disabled = bool(name)
    form.fields["value" if name else "name"].widget.attrs["autofocus"] = True
    if secret:
        form.fields[
            "value"
        ].help_text = "Leave it empty to keep the value. Whoever sets a new one owns the secret."
    if form.is_valid():
        typed = form.cleaned_data
        given = {"hosts": re.split(r"[\s,]+", typed["hosts"]), "shared": typed["shared"]}
        given |= {"value": typed["value"].replace("\r\n", "\n")} if typed["value"] else {}
        try:
            if not name and stored.filter(name=typed["name"]).exists():
                raise Invalid.field("name", TAKEN)
            secrets.set_secret(typed["name"], given, by=request.member)
        except (Invalid, Forbidden) as problem:
            add_problem(form, problem)
        else:
            messages.success(request, f"{typed['name']} is saved.")
            return trigger_client_event(HttpResponse(), "secrets-changed")
    context = {"form": form, "secret": secret, "name": name}
    return render(request, "tools/settings/secret_dialog.html", context, status=422 if form.errors else 200)


@member_view
@require_POST
def secret_delete(request: MemberRequest, name: str) -> HttpResponse:
    secrets.delete_secret(name, by=request.member)
    messages.success(request, f"Deleted {name}.")
    return redirect("secret_list")
