from typing import Any

from django import forms
from django.contrib.auth.password_validation import validate_password

from hive.workspaces.accounts import MAX_NAME
from hive.workspaces.members import roles_given_by
from hive.workspaces.models import Membership, Role


def _new_password() -> forms.PasswordInput:
    return forms.PasswordInput({"autocomplete": "new-password"})


class PasswordForm(forms.Form):
    password = forms.CharField(
        strip=False,
        widget=_new_password(),
        validators=[validate_password],
        help_text="At least 10 characters.",
    )
    again = forms.CharField(label="Repeat the password", strip=False, widget=_new_password())

    def clean_again(self) -> str:
        if self.cleaned_data["again"] != self.data.get("password"):
            raise forms.ValidationError("The two passwords differ.")
        return self.cleaned_data["again"]


class EmailForm(forms.Form):
    email = forms.EmailField(widget=forms.EmailInput({"autocomplete": "email", "autofocus": True}))


class FirstOwnerForm(EmailForm, PasswordForm):
    name = forms.CharField(label="Workspace name", max_length=MAX_NAME, initial="My team")
    examples = forms.BooleanField(
        label="Install example tools and a Data Analyst agent",
        help_text="They run on made-up sample data, offline. You can delete them at any time.",
        required=False,
        initial=True,
    )

    field_order = ["email", "password", "again", "name"]


class NameForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME)


class HostForm(forms.Form):
    host = forms.CharField(
        label="Host, host and port, or range", widget=forms.TextInput({"placeholder": "orders.internal:8080"})
    )


def role_choices(by: Membership) -> list[tuple[str, str]]:
    return [(role, role.title()) for role in roles_given_by(by)]


class InvitationForm(forms.Form):
    email = forms.EmailField(widget=forms.EmailInput({"placeholder": "teammate@example.com"}))
    role = forms.ChoiceField(initial=Role.MEMBER)

    def __init__(self, data: Any, *, by: Membership) -> None:
        super().__init__(data)
        self.fields["role"].choices = role_choices(by)  # type: ignore[attr-defined]
