"""Which uses of a secret are allowed, and who allowed them."""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from django.db.models import Q

from hive.common.errors import Forbidden, NotFound
from hive.workspaces.changes import audit, changing
from hive.workspaces.models import Membership
from hive.workspaces.snapshots import current_snapshot
from tools.kinds.base import SecretUse
from tools.kinds.registry import kind_named
from tools.models import Grant, Secret, Tool, ToolVersion
from tools.permissions import may_see, private_to

SOMEONE_ELSE = 0  # Among a version's writers: no user of this installation.


def may_grant(member: Membership | None, secret: Secret) -> bool:
    return member is not None and member.can_write and (member.is_admin or member.user_id == secret.owner_id)


def is_granted(
    secret: Secret,
    use: SecretUse,
    givers: Iterable[int | None],
    member: Callable[[int | None], Membership | None],
) -> bool:
    return (secret.shared and bool(use.host)) or any(may_grant(member(giver), secret) for giver in givers)


def uses_of(version: ToolVersion) -> set[SecretUse]:
    return kind_named(version.kind).secret_uses(version.definition)


def grants_for(
    version: ToolVersion, earlier: list[Grant], by: Membership, withheld: Collection[str]
) -> list[Grant]:
    """Who stands behind each use in a new version. `earlier` has every use in the history that it comes from."""
    inherited = {(grant.secret_name, grant.host) for grant in earlier}
    kept = [grant for grant in earlier if grant.host and grant.version.tool_id == version.tool_id]
    grants = []
    for use in uses_of(version):
        # A grant for a host lasts through edits of its tool. One for code does not.
        lasting = (grant for grant in kept if (grant.secret_name, grant.host) == use)
        givers = {grant.given_by_id for grant in lasting if grant.given_by_id}
        wrote_it = version.writers == [by.user_id] or (use.host and use not in inherited)
        if wrote_it and use.name not in withheld:
            givers.add(by.user_id)
        grants += [
            Grant(version=version, secret_name=use.name, host=use.host, given_by_id=giver)
            for giver in givers or [None]
        ]
    return grants


class Need(NamedTuple):
    use: SecretUse
    secret: Secret | None  # None: it is not set.


def unmet_needs(version: ToolVersion) -> list[Need]:
    """The uses that would end a call as `missing_secret`."""
    givers: dict[SecretUse, list[int | None]] = {}
    for grant in version.grants.all():
        givers.setdefault(SecretUse(grant.secret_name, grant.host), []).append(grant.given_by_id)
    named = Secret.objects.filter(workspace_id=version.workspace_id, name__in=[use.name for use in givers])
    secrets = {secret.name: secret for secret in named.defer("value")}
    member = current_snapshot(version.workspace_id).member
    return [
        Need(use, secrets.get(use.name))
        for use in sorted(givers)
        if use.name not in secrets or not is_granted(secrets[use.name], use, givers[use], member)
    ]


def grant_secret(tool: Tool, version: ToolVersion, secret_name: str, *, by: Membership) -> None:
    """Allow each use of the secret in `version`. A host is allowed to the tool's other versions too."""
    with changing(by.workspace_id):
        secret = Secret.objects.filter(workspace_id=by.workspace_id, name=secret_name).first()
        uses = [use for use in uses_of(version) if use.name == secret_name]
        if secret is None or not uses or not may_see(by, tool):
            raise NotFound(f"{tool.name} uses no secret named {secret_name} that is set.")
        if not may_grant(by, secret):
            raise Forbidden(f"Only the owner of {secret_name} or an admin can grant it.")
        hosts = [use.host for use in uses if use.host]
        same = Grant.objects.filter(
            Q(version=version) | Q(version__tool=tool, host__in=hosts), secret_name=secret_name
        )
        for version_id, host in set(same.values_list("version_id", "host")):
            Grant.objects.get_or_create(
                version_id=version_id, secret_name=secret_name, host=host, given_by=by.user
            )
        note = f"{secret_name}, for {', '.join(hosts) or f'the code of version {version.number}'}"
        audit(by, "secret.granted", tool.name, note, private_to=private_to(tool))
