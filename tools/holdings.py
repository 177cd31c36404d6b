"""The tools, secrets and files of a member who is leaving or losing rights."""

from django.db.models import Exists, F, OuterRef, QuerySet

from hive.workspaces.holdings import KEPT, Holding, demoted, steward
from hive.workspaces.models import Membership
from tools.grants import may_grant
from tools.models import File, Grant, Secret, Tool, Visibility


def _authored(member: Membership) -> QuerySet[Tool]:
    return Tool.objects.live(member.workspace_id).filter(author_id=member.user_id)


def _secrets(member: Membership) -> QuerySet[Secret]:
    return Secret.objects.filter(workspace_id=member.workspace_id).defer("value")


def _grants(member: Membership) -> QuerySet[Grant]:
    return Grant.objects.filter(version__workspace_id=member.workspace_id, given_by_id=member.user_id)


def _files(member: Membership) -> QuerySet[File]:
    return File.objects.filter(workspace_id=member.workspace_id, owner_id=member.user_id)


def _names(rows: QuerySet) -> list[str]:
    return sorted(set(rows.values_list("name", flat=True)))


def describe(member: Membership, role: str | None, by: Membership) -> list[Holding]:
    after = demoted(member, role)
    keeps = after is not None and after.can_write
    private = _authored(member).filter(visibility=Visibility.PRIVATE)
    shown = _authored(member).exclude(visibility=Visibility.PRIVATE)
    lost = [
        secret.name
        for secret in _secrets(member)
        if may_grant(member, secret) and not may_grant(after, secret)
    ]
    # Only tools that `by` can see: that a private one uses a secret is more than its name.
    granted = Tool.objects.visible_to(by).filter(
        versions__in=_grants(member).filter(secret_name__in=lost).values("version")
    )
    return [
        Holding(
            "tools",
            _names(shown),
            KEPT if keeps else "Only admins can edit these, and those that call other tools stop working.",
        ),
        Holding(
            "private tools",
            _names(private),
            KEPT
            if keeps
            else "Nobody can use these, and agents lose them. Only their author can hand them on.",
            transferable=member == by,
        ),
        Holding(
            "secrets",
            _names(_secrets(member).filter(owner_id=member.user_id)),
            KEPT if keeps else "These keep their values, and only admins can change or grant them.",
        ),
        Holding(
            "tools that they granted a secret",
            _names(granted),
            "These can fail with missing_secret until someone else grants it.",
        ),
        Holding("files", _names(_files(member)), KEPT if keeps else "Only admins can change these."),
    ]


def transfer(member: Membership, heir: Membership, by: Membership) -> None:
    _transfer_secrets(member, heir, by)
    tools = _authored(member)
    if member != by:  # Otherwise an admin could read any private tool by taking it over.
        tools = tools.exclude(visibility=Visibility.PRIVATE)
    tools.update(author_id=heir.user_id, revision=F("revision") + 1)
    _files(member).update(owner_id=heir.user_id)


def _transfer_secrets(member: Membership, heir: Membership, by: Membership) -> None:
    """Each grant that counted still counts afterwards, and no other starts to."""
    owned = _secrets(member).filter(owner_id=member.user_id)
    if not heir.is_admin:
        _grants(heir).filter(secret_name__in=owned.values("name")).update(given_by=None)
    if member.can_write:
        _move(_grants(member).filter(secret_name__in=owned.values("name")), heir)
    if member.is_admin:
        _move(_grants(member), steward(heir, by))
    owned.update(owner_id=heir.user_id)


def _move(grants: QuerySet[Grant], giver: Membership) -> None:
    same_use = {
        "version": OuterRef("version"),
        "secret_name": OuterRef("secret_name"),
        "host": OuterRef("host"),
    }
    grants.filter(Exists(_grants(giver).filter(**same_use))).delete()
    grants.update(given_by_id=giver.user_id)
