"""What would stop working without a secret."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from django.urls import reverse

from hive.workspaces.models import Membership
from tools.models import Grant, Tool


class SecretUser(NamedTuple):
    name: str
    url: str

    def __str__(self) -> str:
        return self.name


def _tools(by: Membership) -> Iterable[tuple[str, SecretUser]]:
    """Those that the member can see, by their newest version. Web Search holds its service's key as a grant."""
    newest = Tool.objects.visible_to(by).values("current")
    rows = Grant.objects.filter(version__in=newest).values_list("secret_name", "version__name").distinct()
    page = reverse("tool_detail", args=["NAME"])  # Once, as there may be thousands.
    return [(secret, SecretUser(tool, page.replace("NAME", tool))) for secret, tool in sorted(rows)]


# Each gives pairs of a secret's name and something that uses it. The apps above this one add their own.
finders: list[Callable[[Membership], Iterable[tuple[str, SecretUser]]]] = [_tools]


def users_by_secret(by: Membership) -> dict[str, list[SecretUser]]:
    """For each secret that is named, set or not."""
    found: dict[str, list[SecretUser]] = {}
    for find in finders:
        for secret, user in find(by):
            found.setdefault(secret, []).append(user)
    return found
