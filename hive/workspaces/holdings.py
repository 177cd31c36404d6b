"""What a member holds. The apps above this one each register what they keep."""

from copy import copy
from dataclasses import dataclass
from typing import Protocol

from hive.workspaces.models import Membership

KEPT = "These stay theirs."


@dataclass(frozen=True)
class Holding:
    kind: str  # A plural, as in "tools".
    names: list[str]
    effect: str  # What happens to these unless they are transferred.
    transferable: bool = True


class Holder(Protocol):
    def describe(self, member: Membership, role: str | None, by: Membership) -> list[Holding]:
        """What `by` should know before `member` drops to `role` or, with None, leaves."""

    def transfer(self, member: Membership, heir: Membership, by: Membership) -> None:
        """Runs inside the change, while `member` still has their role."""


holders: list[Holder] = []


def register(holder: Holder) -> None:
    holders.append(holder)


def demoted(member: Membership, role: str | None) -> Membership | None:
    """The member as they would be, unsaved."""
    if role is None:
        return None
    after = copy(member)
    after.role = role
    return after


def steward(heir: Membership, by: Membership) -> Membership:
    """The admin who takes over what only an admin can stand behind."""
    return heir if heir.is_admin else by
