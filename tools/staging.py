"""A workspace's tools as they will be once a batch is written, so that one change can build on another."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import asdict
from functools import cached_property

from hive.common.jsontext import JSONObject
from hive.workspaces.batches import Batch
from tools.definitions import read_tool, scope_of
from tools.grants import SOMEONE_ELSE, grants_for
from tools.kinds.base import Definition, Scope
from tools.models import Grant, Tool, ToolVersion

Reader = Callable[[JSONObject, Scope], tuple[Definition, JSONObject]]


class Stage:
    def __init__(self, batch: Batch, reader: Reader = read_tool) -> None:
        self.batch, self.by = batch, batch.by
        self._reader = reader
        # What the batch holds: tools by name, versions by their tool's id, and callees by their caller's.
        self.tools: dict[str, Tool] = {}
        self.versions: dict[int, list[ToolVersion]] = defaultdict(list)
        self.callees: dict[int, list[ToolVersion]] = {}
        self._grants: dict[int, list[Grant]] = defaultdict(list)

    @cached_property
    def scope(self) -> Scope:
        return scope_of(self.by)

    def read(self, given: JSONObject) -> tuple[Definition, JSONObject]:
        return self._reader(given, self.scope)

    def is_taken(self, name: str) -> bool:
        return name in self.tools or Tool.objects.live(self.by.workspace_id).filter(name=name).exists()

    def named(self, names: Collection[str]) -> dict[str, Tool]:
        """Those that exist, and that the member can see."""
        stored = Tool.objects.visible_to(self.by).filter(name__in=set(names).difference(self.tools))
        staged = {name: self.tools[name] for name in names if name in self.tools}
        return {tool.name: tool for tool in stored} | staged

    def as_staged(self, tool: Tool) -> Tool:
        return self.tools[tool.name] if self.tools.get(tool.name) == tool else tool

    def callees_of(self, version: ToolVersion) -> list[ToolVersion]:
        return self.callees[version.pk] if version.pk in self.callees else list(version.callees.all())

    def save(self, tool: Tool) -> Tool:
        self.tools[tool.name] = self.batch.save(tool)
        return tool

    def add_version(
        self,
        definition: Definition,
        number: int,
        tool: Tool | None,
        base: ToolVersion | None,
        callees: list[ToolVersion],
        withheld: Collection[str] = (),
    ) -> ToolVersion:
        """`withheld` names secrets whose use came from someone else, in a file: saving grants them nothing."""
        by, writers = self.by, set(base.writers) if base else set()
        # An edit may have begun on any earlier version, and so hold text that `base` no longer has.
        earlier = self._grants_of(base.tool_id) if base and base.tool_id else []
        runs = (definition.kind, definition.config, definition.auth)
        if base is None or (base.kind, base.config, base.auth) != runs:
            writers.update([by.user_id], *(grant.version.writers for grant in earlier))
        version = ToolVersion(
            workspace_id=by.workspace_id,
            tool=tool,
            number=number,
            author=by.user,
            writers=sorted(writers),
            **asdict(definition),
        )
        self.batch.save(version)
        self.callees[version.pk] = callees
        for callee in callees:
            self.batch.save(ToolVersion.callees.through(from_toolversion=version, to_toolversion=callee))
        grants = grants_for(version, earlier, by, withheld)
        for grant in grants:
            self.batch.save(grant)
        if withheld:
            version.writers = sorted({SOMEONE_ELSE, *writers})  # Or the next edit would grant them.
        if tool:
            self.versions[tool.pk].append(version)
            self._grants[tool.pk] += grants
        return version

    def _grants_of(self, tool_id: int) -> list[Grant]:
        stored = Grant.objects.filter(version__tool=tool_id, version__number__gt=0).select_related("version")
        needed = ("secret_name", "host", "given_by", "version__tool", "version__writers")
        return [*stored.only(*needed), *self._grants[tool_id]]
