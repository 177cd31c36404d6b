"""Settings → Model providers."""

import re

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from agents.chat import providers
from agents.models import Provider, ProviderKind
from agents.views.forms import ProviderForm
from hive.common.errors import Invalid, Problem
from hive.common.jsontext import JSONObject
from hive.workspaces.changes import changing
from hive.workspaces.models import Membership, Role
from hive.workspaces.pages import MemberRequest, add_problem, go_to, member_view, next_url, posted
from tools.models import Secret
from tools.secrets import set_secret

COMPATIBLE = ProviderKind.COMPATIBLE
PRESETS = {
    "openai": ("OpenAI", ProviderKind.OPENAI, providers.ADDRESSES["openai"]),
    "anthropic": ("Anthropic", ProviderKind.ANTHROPIC, providers.ADDRESSES["anthropic"]),
    "gemini": ("Gemini", COMPATIBLE, "https://generativelanguage.googleapis.com/v1beta/openai"),
    "ollama": ("Ollama", COMPATIBLE, "http://127.0.0.1:11434/v1"),
    "llama.cpp": ("llama.cpp", COMPATIBLE, "http://127.0.0.1:8080/v1"),
    "": ("Another address", COMPATIBLE, ""),
}


def _secret_names(by: Membership) -> list[str]:
    return list(
        Secret.objects.filter(workspace_id=by.workspace_id).order_by("name").values_list("name", flat=True)
    )


@member_view
def provider_list(request: MemberRequest) -> HttpResponse:
    context = {
        "providers": providers.providers_of(request.member.workspace_id),
        "secrets": _secret_names(request.member),
        "presets": PRESETS,
        "next": next_url(request, ""),
    }
    return render(request, "agents/providers.html", context)


@member_view(role=Role.ADMIN)
def provider_edit(request: MemberRequest, name: str = "") -> HttpResponse:
    by = request.member
    provider = providers.find_provider(name, by) if name else None
    if provider:
        initial = providers.present_provider(provider) | {"models": ", ".join(provider.model_names)}
    else:
        preset = request.GET.get("preset", "")
        _, kind, address = PRESETS.get(preset, PRESETS[""])
        initial = {"name": preset if preset in PRESETS else "", "kind": kind, "base_url": address}
    form = ProviderForm(posted(request), initial=initial, label_suffix="")
    form.fields["name"].disabled = provider is not None
    if form.is_valid():
        try:
            saved = _save(form.cleaned_data, provider, by)
        except Problem as problem:
            add_problem(form, problem, lambda path: {"value": "key"}.get(path, path.partition(".")[0]))
        else:
            messages.success(request, f"Saved {saved.name}.")
            return go_to(request, next_url(request, "/settings/providers"))
    context = {"form": form, "provider": provider, "secrets": _secret_names(by)}
    return render(request, "agents/provider_form.html", context, status=422 if form.errors else 200)


def _save(typed: JSONObject, old: Provider | None, by: Membership) -> Provider:
    """A key that is pasted here becomes a secret."""
    secret = typed["secret"]
    if typed["key"] and not secret:
        secret = re.sub(r"^(?=\d)|[^A-Z0-9]", "_", typed["name"].upper()[:50]) + "_API_KEY"
    given = {
        "kind": typed["kind"],
        "base_url": typed["base_url"],
        "secret": secret,
        "models": typed["models"].split(","),
    }
    with changing(by.workspace_id):
        provider, _ = providers.save_provider(typed["name"], given, by=by, replace=old is not None)
        if typed["key"]:
            if secret in _secret_names(by) and not (old and old.secret == secret):
                raise Invalid.field(
                    "secret", f"{secret} is already set. Clear the key to use it, or enter a new name."
                )
            set_secret(secret, {"value": typed["key"]}, by=by)
    return provider


@member_view(role=Role.ADMIN)
@require_POST
def provider_delete(request: MemberRequest, name: str) -> HttpResponse:
    providers.delete_provider(name, by=request.member)
    messages.success(request, f"Deleted {name}.")
    return redirect("provider_list")
