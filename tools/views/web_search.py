from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render

from hive.common.errors import Invalid
from hive.workspaces.models import Role
from hive.workspaces.pages import MemberRequest, add_problem, go_to, member_view, posted
from tools.builtins.search_providers import PROVIDERS
from tools.builtins.search_settings import choose_search
from tools.models import SearchSettings
from tools.names import NAME


def _address_field(provider: str) -> str:
    return "url" if provider == "searxng" else "gateway"


class SearchForm(forms.Form):
    provider = forms.ChoiceField(
        label="Service",
        required=False,
        choices=[("", "None"), *((name, provider.label) for name, provider in PROVIDERS.items())],
        widget=forms.RadioSelect,
    )
    url = forms.CharField(
        label="Address",
        required=False,
        max_length=500,
        help_text="Where your SearXNG runs.",
        widget=forms.TextInput({"placeholder": "https://search.example.com", "inputmode": "url"}),
    )
    # A field of its own, so that SearXNG's address is never left in place for another service's key.
    gateway = forms.CharField(
        required=False,
        max_length=500,
        help_text="Leave it empty, unless searches go through your own address.",
    )
    key = forms.CharField(
        label="API key",
        required=False,
        help_text="Saved as a secret that can go only to this service. Leave it empty to keep the one that is set.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    key_secret = forms.RegexField(
        rf"^{NAME.pattern}$",
        label="Secret's name",
        required=False,
        strip=True,
        help_text="BRAVE_API_KEY or TAVILY_API_KEY, unless you name another. SearXNG usually needs no key.",
        error_messages={"invalid": "Use letters, digits and underscores. The key itself goes above."},
        widget=forms.TextInput({"class": "mono"}),
    )


@member_view(write=Role.ADMIN)
def search_settings(request: MemberRequest) -> HttpResponse:
    chosen = SearchSettings.objects.filter(pk=request.member.workspace_id).first()
    initial = {"provider": ""}
    if chosen:
        initial = {"provider": chosen.provider, _address_field(chosen.provider): chosen.url}
        # The usual name stays implied, so that choosing another service does not send it this key.
        if chosen.key_secret != f"{chosen.provider.upper()}_API_KEY" or not PROVIDERS[chosen.provider].url:
            initial["key_secret"] = chosen.key_secret
    form = SearchForm(posted(request), initial=initial)
    if form.is_valid():
        data = form.cleaned_data
        address = _address_field(data["provider"])
        try:
            choose_search(
                data["provider"],
                url=data[address],
                key_secret=data["key_secret"],
                key=data["key"],
                by=request.member,
            )
        except Invalid as problem:
            add_problem(form, problem, {"url": address, "value": "key"}.get)
        else:
            messages.success(request, "Saved.")
            return go_to(request, request.path)
    context = {"form": form, "chosen": chosen, "label": PROVIDERS[chosen.provider].label if chosen else ""}
    return render(request, "tools/web_search.html", context, status=422 if form.errors else 200)
