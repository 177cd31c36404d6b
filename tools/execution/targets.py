"""What a call runs: a version, compiled once a process, under its tool's current rules."""

from functools import cached_property, lru_cache

from jsonschema.protocols import Validator

from hive.workspaces.snapshots import Snapshot
from tools.kinds.base import Runner, SecretUse
from tools.kinds.registry import kind_named
from tools.models import Grant, Tool, ToolVersion
from tools.schemas.arguments import Parameters
from tools.schemas.validators import compile_schema


class Compiled:
    def __init__(self, version: ToolVersion) -> None:
        self.version = version
        self.definition = version.definition
        self.kind = kind_named(version.kind)
        declares_calls = self.kind.callees(self.definition)
        self.callees: dict[str, int] = (
            dict(version.callees.values_list("name", "pk")) if declares_calls else {}
        )

    @cached_property
    def parameters(self) -> Parameters:
        return Parameters(self.definition.input_schema)

    @cached_property
    def output(self) -> Validator | None:
        return compile_schema(self.definition.output_schema) if self.definition.output_schema else None

    @cached_property
    def runner(self) -> Runner:
        return self.kind.prepare(self.definition)

    @cached_property
    def streams(self) -> bool:
        return self.kind.streams(self.definition)


@lru_cache(maxsize=4096)
def _compiled(version_id: int) -> Compiled:
    return Compiled(ToolVersion.objects.get(pk=version_id))


class Target:
    def __init__(self, snapshot: Snapshot, version_id: int) -> None:
        self.snapshot = snapshot
        self.compiled = _compiled(version_id)
        self.version = version = self.compiled.version
        # A draft of a new tool has no rules yet.
        unsaved = Tool(pk=0, name=version.name, author_id=version.author_id)
        self.tool = Tool.objects.get(pk=version.tool_id) if version.tool_id else unsaved
        self.children = {name: target_of(snapshot, pk) for name, pk in self.compiled.callees.items()}
        # The tools that demand approval, from this one down through its chain.
        self.demanding: set[Tool] = {self.tool} if self.tool.requires_approval else set()
        self.demanding.update(*(child.demanding for child in self.children.values()))
        self.givers: dict[SecretUse, list[int | None]] = {}
        for name, host, giver in Grant.objects.filter(version=version).values_list(
            "secret_name", "host", "given_by"
        ):
            self.givers.setdefault(SecretUse(name, host), []).append(giver)


def target_of(snapshot: Snapshot, version_id: int) -> Target:
    return snapshot.get(("target", version_id), lambda: Target(snapshot, version_id))
