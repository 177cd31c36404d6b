"""The secrets that an import names, and the values that it found for them."""

import re
from collections import defaultdict

from hive.workspaces.models import Membership
from tools.grants import may_grant
from tools.importers.names import name_choices, safe_name
from tools.models import Grant, Secret
from tools.secrets import lists_host


class SecretNames:
    """Chooses names that overwrite no secret, and that send none to a host it was not meant for.

    Whoever imports also grants, so a document could otherwise help itself to a secret by its title.
    """

    def __init__(self, by: Membership) -> None:
        self._by = by
        self._stored = {secret.name: secret for secret in Secret.objects.filter(workspace_id=by.workspace_id)}
        self._hosts: dict[str, set[str]] = defaultdict(set)
        grants = Grant.objects.filter(version__workspace_id=by.workspace_id).exclude(given_by=None)
        for name, host, giver in grants.values_list("secret_name", "host", "given_by").distinct():
            secret = self._stored.get(name)
            self._hosts[name].add(host if secret is None or giver in (secret.owner_id, by.user_id) else "")
        self._chosen: dict[tuple[str, str, str], str] = {}
        self.values: dict[str, str] = {}
        self.hints: dict[str, str] = {}

    def name(self, wish: str, host: str, *, value: str = "", hint: str = "") -> str:
        wish = safe_name(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", wish)).upper()[:60]
        key = (wish, host, value)
        if key not in self._chosen:
            name = self._chosen[key] = next(n for n in name_choices(wish) if self._suits(n, host, value))
            if value and name not in self._stored:
                self.values[name] = value
            if hint:
                self.hints[name] = hint
        return self._chosen[key]

    @property
    def choices(self) -> list[tuple[str, str, str]]:
        """Each name that was chosen, with its host and any value."""
        return [(name, host, value) for (_, host, value), name in self._chosen.items()]

    def taken_since(self, choices: list[tuple[str, str, str]]) -> set[str]:
        """Of the names that an earlier preview chose, those that no longer suit."""
        return {
            name
            for name, host, value in choices
            # Someone may well set a secret when the preview names it.
            if (value or name in self._hosts) and not self._suits(name, host, value)
        }

    def _suits(self, name: str, host: str, value: str) -> bool:
        secret = self._stored.get(name)
        if secret is None:
            return host in self._hosts.get(name, {host}) and self.values.get(name, value) == value
        if value:
            reaches = not secret.hosts or lists_host(secret, host)
            return may_grant(self._by, secret) and secret.value == value and reaches
        return lists_host(secret, host) if secret.hosts else host in self._hosts.get(name, ())
