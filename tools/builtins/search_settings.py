"""Choosing the service behind Web Search."""

import re

from hive.common.errors import Invalid
from hive.workspaces.changes import audit, changing, require_role
from hive.workspaces.models import Membership, Role
from tools.builtins.search_providers import PROVIDERS, key_use
from tools.errors import CallError
from tools.models import Grant, SearchSettings, Secret, ToolVersion
from tools.outbound.urls import parse_url
from tools.secrets import set_secret


def choose_search(
    provider: str, *, url: str = "", key_secret: str = "", key: str = "", by: Membership
) -> None:
    """An empty `provider` turns searching off. A `key` is saved as the secret `key_secret`."""
    require_role(by, Role.ADMIN, "choose the search service")
    with changing(by.workspace_id):
        versions = ToolVersion.objects.filter(workspace_id=by.workspace_id, kind="builtin", name="web_search")
        Grant.objects.filter(version__in=versions).delete()
        SearchSettings.objects.filter(pk=by.workspace_id).delete()
        audit(by, "search.chosen", provider or "none")
        if not provider:
            return
        chosen = SearchSettings.objects.create(
            workspace_id=by.workspace_id,
            provider=provider,
            url=_read_address(url, provider),
            key_secret=key_secret
            or (f"{provider.upper()}_API_KEY" if key or PROVIDERS[provider].url else ""),
        )
        if not chosen.key_secret:
            return
        use = key_use(chosen)
        if key:
            set_secret(use.name, {"value": key, "hosts": [use.host]}, by=by)
        elif not Secret.objects.filter(workspace_id=by.workspace_id, name=use.name).exists():
            raise Invalid.field("value", "Paste the API key, or name a secret that already holds it.")
        Grant.objects.bulk_create(
            Grant(version=version, secret_name=use.name, host=use.host, given_by=by.user)
            for version in versions
        )


def _read_address(url: str, provider: str) -> str:
    if not url and PROVIDERS[provider].url:
        return ""
    try:
        has_login = parse_url(url).authorization
    except CallError:
        raise Invalid.field(
            "url", "Give the service's address, such as https://search.example.com."
        ) from None
    if has_login:
        raise Invalid.field("url", "Leave the password out, because everyone here can see the address.")
    # People paste the address of a search, or of the endpoint.
    return re.sub(r"((?<!/)(/res/v1/web)?/search)?/*([?#].*)?$", "", url)
