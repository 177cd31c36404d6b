"""The Variables settings."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from hive.common.errors import Invalid
from hive.common.validation import storable
from hive.workspaces.models import Role
from hive.workspaces.pages import MemberRequest, add_problem, go_to, member_view, posted
from tools import secrets
from tools.models import Variable
from tools.views.secrets import TAKEN
from tools.widgets import PLAIN_TYPING, mono_input


class VariableForm(forms.Form):
    name = forms.CharField(widget=mono_input("base_url"))
    value = forms.CharField(
        required=False,
        widget=forms.Textarea({"class": "mono grows", "rows": 1, **PLAIN_TYPING}),
        help_text="Every member can read it. Put credentials under Secrets.",
    )


@member_view
def variable_list(request: MemberRequest) -> HttpResponse:
    variables = Variable.objects.filter(workspace_id=request.member.workspace_id).order_by("name")
    return render(request, "tools/settings/variables.html", {"variables": variables})


@member_view(role=Role.ADMIN)
def variable_set(request: MemberRequest) -> HttpResponse:
    stored = Variable.objects.filter(workspace_id=request.member.workspace_id)
    variable = stored.filter(name=storable(request.GET.get("name", ""))).first()
    initial = {"name": variable.name, "value": variable.value} if variable else {}
    form = VariableForm(posted(request), initial=initial)
    form.fields["name"].disabled = bool(variable)
    if form.is_valid():
        name, value = form.cleaned_data["name"], form.cleaned_data["value"].replace("\r\n", "\n")
        try:
            if not variable and stored.filter(name=name).exists():
                raise Invalid.field("name", TAKEN)
            secrets.set_variable(name, value, by=request.member)
        except Invalid as problem:
            add_problem(form, problem)
        else:
            messages.success(request, f"{name} is saved, and applies from the next call.")
            return go_to(request, reverse("variable_list"))
    context = {"form": form, "variable": variable}
    return render(request, "tools/settings/variable_dialog.html", context, status=422 if form.errors else 200)


@member_view
@require_POST
def variable_delete(request: MemberRequest, name: str) -> HttpResponse:
    secrets.delete_variable(name, by=request.member)
    messages.success(request, f"Deleted {name}.")
    return redirect("variable_list")
