"""What importing each candidate would do to the workspace."""

from dataclasses import asdict, dataclass, field

from hive.common.errors import Problem
from hive.common.ids import digest
from hive.common.jsontext import JSONObject
from hive.common.validation import storable
from hive.workspaces.models import Membership
from tools.breaking import breaking_changes
from tools.definitions import POLICY_FIELDS, read_tool, standard_spelling, tool_fields
from tools.differences import Change, differences
from tools.importers.found import Candidate, Found
from tools.importers.names import free_name
from tools.kinds.base import Scope
from tools.kinds.http.address import UrlTemplate
from tools.kinds.registry import kind_named
from tools.models import Tool
from tools.permissions import may_edit, may_see

NEEDS_ENDPOINT = (
    "A function definition says nothing of what to run. Add an `endpoint`, or paste it on the Import page, "
    "which opens it in the wizard."
)


@dataclass
class Step:
    """One candidate's part in an import. It is plain data, so that it can wait for a person's choice."""

    fields: JSONObject
    label: str
    origin: str
    notes: list[str]
    action: str = "create"  # Or update, keep, finish (in the wizard) or skip.
    reason: str = ""
    tool_id: int | None = None
    revision: int | None = None
    changes: list[Change] = field(default_factory=list)
    secrets: list[tuple[str, str]] = field(default_factory=list)  # Each name, and the host that it goes to.

    @property
    def name(self) -> str:
        return self.fields["name"]

    def skip(self, reason: str) -> None:
        self.action, self.reason = "skip", reason


class Planner:
    def __init__(self, found: Found, by: Membership) -> None:
        self._found, self._by = found, by
        self._by_name = {
            tool.name: tool for tool in Tool.objects.live(by.workspace_id).select_related("current")
        }
        self._by_origin = {
            tool.origin: tool for tool in self._by_name.values() if tool.origin and may_see(by, tool)
        }
        self._taken = set(self._by_name)
        self._origins = {candidate.origin for candidate in found.candidates}
        self._seen: dict[str, int] = {}

    def steps(self) -> list[Step]:
        return [self._step(candidate) for candidate in self._found.candidates]

    def _step(self, candidate: Candidate) -> Step:
        repeats = self._seen[candidate.origin] = self._seen.get(candidate.origin, 0) + 1
        origin = storable(candidate.origin + (f"#{repeats}" if repeats > 1 else ""))
        step = Step(dict(candidate.fields), storable(candidate.label), origin, list(candidate.notes))
        if candidate.skip:
            step.skip(candidate.skip)
        elif candidate.needs_endpoint:
            step.action, step.reason = "finish", NEEDS_ENDPOINT
        elif tool := self._by_origin.get(origin) or self._moved(candidate):
            self._update(step, tool)
        else:
            self._name(step)
        return step

    def _moved(self, candidate: Candidate) -> Tool | None:
        """The same operation of the same API, at a new path."""
        tool = self._by_name.get(candidate.name)
        if tool is None or tool.origin in self._origins or not may_see(self._by, tool):
            return None
        if tool.origin.partition(" ")[0] != candidate.origin.partition(" ")[0]:
            return None
        self._origins.add(tool.origin)
        return tool

    def _name(self, step: Step) -> None:
        name, prefix = step.name, self._found.prefix
        if name in self._taken and not prefix:
            step.skip(
                f"A tool named {name} already exists, and did not come from this. Change one of the names."
            )
            return
        wishes = [name, f"{prefix}_{name}"] if name in self._by_name else [name]
        step.fields["name"] = free_name(self._taken, *wishes, f"{name}_{digest(step.origin)[:6]}")
        if step.name != name:
            step.notes.append(f"Another tool is named {name}.")
        self._taken.add(step.name)

    def _update(self, step: Step, tool: Tool) -> None:
        step.fields["name"] = tool.name
        if not may_edit(self._by, tool):
            step.skip(f"Someone else imported {tool.name}. Only they, an admin or an owner can update it.")
            return
        step.action, step.tool_id, step.revision = "update", tool.pk, tool.revision
        if self._found.source != "manual":
            _keep_own_choices(step.fields, tool)

    def review(self, step: Step, scope: Scope) -> None:
        """Check the step as saving would, and work out its diff."""
        if step.action not in ("create", "update"):
            return
        tool = self._by_name.get(step.name) if step.action == "update" else None
        before = tool_fields(tool) if tool else {}
        try:
            definition, policy = read_tool(before | standard_spelling(step.fields), scope)
        except Problem as problem:
            step.skip(problem.message)
            return
        step.secrets = [
            (use.name, use.host) for use in sorted(kind_named(definition.kind).secret_uses(definition))
        ]
        if tool:
            step.changes = differences(before, before | asdict(definition) | policy)
            step.notes += breaking_changes(tool.latest.definition, definition)
            step.action = "update" if step.changes else "keep"


def _keep_own_choices(fields: JSONObject, tool: Tool) -> None:
    """What a person set after the first import, and no source has a say in."""
    for key in POLICY_FIELDS.keys() & fields.keys():
        del fields[key]
    old, config = tool.latest, fields["config"]
    if old.kind != fields["kind"]:
        return
    if old.config.get("select"):
        fields["config"] = config | {"select": old.config["select"]}
    if tool.source == "curl":  # A command has no description to offer.
        del fields["description"]
    same_host = UrlTemplate(old.config["url"], ()).written_host == UrlTemplate(config["url"], ()).written_host
    if same_host and old.auth and (not fields["auth"] or _same_scheme(old.auth, fields["auth"], tool)):
        fields["auth"] = old.auth


def _same_scheme(old: JSONObject, new: JSONObject, tool: Tool) -> bool:
    """OpenAPI brings no credential of its own, so the secret that was chosen stays."""
    keys = ("type", "in", "name", "token_url", "scope")
    return tool.source == "openapi" and all(old.get(key) == new.get(key) for key in keys)
