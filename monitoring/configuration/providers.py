"""Model providers in a configuration. A file names the secret that holds a provider's key."""

from agents.chat.providers import present_provider, providers_of, read_provider, save_provider
from hive.common.jsontext import JSONObject
from hive.workspaces.models import Membership
from monitoring.configuration.document import about, without_defaults
from tools.outbound.urls import parse_url

DEFAULTS = {"secret": "", "models": []}


def export_providers(by: Membership) -> dict[str, JSONObject]:
    """By name, the oldest first: that order chooses the model of an agent that names none."""
    return {
        provider.name: without_defaults(present_provider(provider), DEFAULTS)
        for provider in providers_of(by.workspace_id)
    }


def place_providers(items: list[JSONObject], present: dict[str, JSONObject], by: Membership) -> list[str]:
    """Returns notes."""
    notes = []
    for item in items:
        name = item["name"]
        with about(f"Model provider {name}"):
            if without_defaults(read_provider(item), DEFAULTS) | {"name": name} == present.get(name):
                continue
            provider, _ = save_provider(name, item, by=by)
        if provider.secret:
            host = parse_url(provider.base_url).origin.authority
            notes.append(
                f"On your authority, the secret {provider.secret} goes to {host} for the model provider {name}."
            )
    return notes
