"""Names for versions that mean the same in every workspace, as their numbers do not."""

from collections import defaultdict
from collections.abc import Iterable

from hive.common.ids import digest
from tools.kinds.base import Definition
from tools.models import ToolVersion
from tools.versions import definition_text


class Fingerprints:
    """A fingerprint covers a version's definition, and the versions that it calls."""

    def __init__(self, workspace_id: int) -> None:
        self._known: dict[int, str] = {}
        self._callees: dict[int, list[ToolVersion]] = defaultdict(list)
        links = ToolVersion.callees.through.objects.filter(
            from_toolversion__workspace_id=workspace_id, from_toolversion__number__gt=0
        )
        for link in links.select_related("to_toolversion"):
            self._callees[link.from_toolversion_id].append(link.to_toolversion)

    def callees(self, version: ToolVersion) -> list[ToolVersion]:
        return sorted(self._callees.get(version.pk, []), key=lambda callee: callee.name)

    def add(self, version: ToolVersion, callees: list[ToolVersion]) -> None:
        self._callees[version.pk] = callees

    def of(self, version: ToolVersion) -> str:
        if version.pk not in self._known:
            self._known[version.pk] = self.of_definition(version.definition, self.callees(version))
        return self._known[version.pk]

    def of_definition(self, definition: Definition, callees: Iterable[ToolVersion]) -> str:
        return f"v-{digest(definition_text(definition) + ''.join(sorted(map(self.of, callees))))[:12]}"
