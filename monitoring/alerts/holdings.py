"""The channels and rules of a member who is leaving or losing rights."""

from hive.workspaces.holdings import KEPT, Holding, demoted
from hive.workspaces.models import Membership
from monitoring.alerts.channels import channels_of
from monitoring.models import AlertRule


def describe(member: Membership, role: str | None, by: Membership) -> list[Holding]:
    after = demoted(member, role)
    names = channels_of(member.workspace_id).filter(owner_id=member.user_id).values_list("name", flat=True)
    effect = "These go on sending to the addresses that they gave. An admin can change or delete them under Alerts."
    # An owner vouches for the address, so a channel changes hands only by being given a new one.
    return [
        Holding(
            "alert channels", list(names), KEPT if after and after.can_write else effect, transferable=False
        )
    ]


def transfer(member: Membership, heir: Membership, by: Membership) -> None:
    AlertRule.objects.visible_to(by).filter(owner_id=member.user_id).update(owner_id=heir.user_id)
