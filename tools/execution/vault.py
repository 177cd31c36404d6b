"""A workspace's secrets, variables and network rules, as a running call needs them."""

from collections.abc import Callable

from hive.workspaces.models import Workspace
from hive.workspaces.snapshots import Snapshot
from tools.errors import CallError
from tools.execution.redaction import Redactor
from tools.grants import is_granted, may_grant
from tools.kinds.base import SecretUse
from tools.models import Secret, Variable
from tools.outbound.addresses import AddressPolicy
from tools.secrets import lists_host

# A call's own secrets are always redacted. Others are too when this long: shorter ones may be
# ordinary words, and one member's choice of secret must not blank out another's results.
ALWAYS_REDACTED_LENGTH = 12


class Vault:
    def __init__(self, snapshot: Snapshot) -> None:
        workspace = Workspace.objects.get(pk=snapshot.workspace_id)
        self._snapshot = snapshot
        self._secrets = {secret.name: secret for secret in Secret.objects.filter(workspace=workspace)}
        self.variables = dict(Variable.objects.filter(workspace=workspace).values_list("name", "value"))
        self.network = AddressPolicy.allowing(workspace.private_hosts)
        values = (secret.value for secret in self._secrets.values())
        self.redactor = Redactor(value for value in values if len(value) >= ALWAYS_REDACTED_LENGTH)

    def reveal(self, use: SecretUse, host: str | Callable[[str], str], givers: list[int | None]) -> str:
        secret = self._secrets.get(use.name)
        if secret is None:
            raise _missing(use, "is not set. Someone must set it under Settings → Secrets.", "secret not set")
        if not is_granted(secret, use, givers, self._snapshot.member):
            advice = "is not granted to this tool. Its owner or an admin can grant it on the tool's page."
            raise _missing(use, advice, "secret not granted")
        if not secret.hosts:
            self._check_who_chose_the_host(secret, use)
        elif not use.host:
            raise _missing(
                use, "may go only to the hosts that it lists, so code cannot read it.", "secret not granted"
            )
        elif not lists_host(secret, host if isinstance(host, str) else host(secret.value)):
            raise _missing(
                use,
                f"may go only to {', '.join(secret.hosts)}, and not to this tool's host.",
                "secret not granted",
            )
        return secret.value

    def _check_who_chose_the_host(self, secret: Secret, use: SecretUse) -> None:
        """Whoever sets a secret that stands for the host can point it anywhere, long after the grant."""
        for placeholder in use.host.split("{{")[1:]:
            other = self._secrets.get(placeholder.partition("}}")[0].strip())
            if (
                other
                and other.owner_id != secret.owner_id
                and not may_grant(self._snapshot.member(other.owner_id), secret)
            ):
                advice = f"cannot go to a host that another member sets through {other.name}, unless it lists that host."
                raise _missing(use, advice, "secret not granted")


def _missing(use: SecretUse, advice: str, reason: str) -> CallError:
    return CallError(
        "missing_secret", f"The secret {use.name} {advice}", reason=reason, metadata={"secret": use.name}
    )


def vault_of(snapshot: Snapshot) -> Vault:
    return snapshot.get("vault", lambda: Vault(snapshot))
