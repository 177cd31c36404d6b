"""Stages a file's tools, each after the versions that it calls, and finds the versions that pins name."""

from hive.common.errors import Conflict, Invalid
from hive.common.ids import digest
from hive.common.jsontext import JSONObject, same
from hive.common.progress import counted
from monitoring.configuration.document import (
    BUILTIN_DEFAULTS,
    DEFINITION_DEFAULTS,
    POLICY_DEFAULTS,
    TOOL_EXTRAS,
    about,
)
from monitoring.configuration.fingerprints import Fingerprints
from tools.cases import case_fields, stage_cases
from tools.definitions import POLICY_FIELDS, read_policy, standard_spelling
from tools.kinds.base import Definition
from tools.kinds.registry import kind_named
from tools.limits import MAX_CHAIN_DEPTH
from tools.models import Tool, ToolVersion
from tools.saving import stage_change, stage_new_tool
from tools.staging import Stage
from tools.versions import definition_text


def api_fields(name: str, item: JSONObject) -> JSONObject:
    """All of a version's fields, for `save_tool`: what a file leaves out has its default."""
    given = standard_spelling({key: value for key, value in item.items() if key not in TOOL_EXTRAS})
    return DEFINITION_DEFAULTS | given | {"name": name}


def merged_cases(tool: Tool, wanted: list[JSONObject]) -> list[JSONObject]:
    """Cases that the file lacks stay: someone may have kept them since the export."""
    named = {case["name"].strip() for case in wanted}
    return [*(case_fields(case) for case in tool.cases.all() if case.name not in named), *wanted]


class ToolPlacer:
    def __init__(self, document: JSONObject, present: dict[str, JSONObject], stage: Stage) -> None:
        """`present` is the export of the tools as they are now."""
        self.stage, self._present, by = stage, present, stage.by
        self._items = {item["name"]: item for item in document.get("tools", [])}
        self._fingerprints = Fingerprints(by.workspace_id)
        stage.scope = stage.scope._replace(
            secrets=stage.scope.secrets.union(document.get("secrets", [])),
            variables=stage.scope.variables.union(map(str.strip, document.get("variables", {}))),
        )
        self._found: dict[tuple[str, str], ToolVersion | None] = {}
        self._settled: set[str] = set()  # The tools whose newest version is the file's.
        self._depth = 0
        self.tools = {tool.name: tool for tool in Tool.objects.visible_to(by).select_related("current")}
        self.created: list[ToolVersion] = []
        self.notes: list[str] = []

    def place_all(self) -> None:
        self._keep_switched_off()
        # Older versions first, so that a new tool's history is in order.
        for name, item in self._items.items():
            for older in item.get("older_versions", []):
                self._find(name, older["version"])
        for name in counted(self._items, "Checking tools"):
            self._settle(name)
        for name, item in self._items.items():
            if not same(item.get("cases", []), self._present.get(name, {}).get("cases", [])):
                with about(f"Tool {name}, cases"):
                    stage_cases(self.stage.batch, self.tools[name], item.get("cases", []))

    def _keep_switched_off(self) -> None:
        """Someone stopped the tool in a hurry, and a pipeline that applies the file again must not undo that."""
        for name, item in self._items.items():
            if "enabled" not in item and name in self.tools and not self.tools[name].enabled:
                self._items[name] = item | {"enabled": False}
                self.notes.append(
                    f"The tool {name} stays switched off. To switch it on, write enabled: true."
                )

    def pinned(self, name: str, fingerprint: str, held: ToolVersion | None, holder: str) -> ToolVersion:
        """The version that a pin names. `held` is the one that its holder has now."""
        found = self._find(name, fingerprint)
        if name not in self.tools:
            raise Invalid(f"There is no tool named {name}, here or in the file.")
        if fingerprint == "latest":
            return self.tools[name].latest
        if found is None:
            found = held or self.tools[name].latest
            self.notes.append(
                f"{holder} pins {name} at {fingerprint}, which is neither here nor in the file: the tool may "
                f"have been edited since the export. It {'keeps' if held else 'gets'} version {found.number}."
            )
        return held if held and self._fingerprints.of(held) == self._fingerprints.of(found) else found

    def _find(self, name: str, fingerprint: str) -> ToolVersion | None:
        if (name, fingerprint) not in self._found:
            item = self._items.get(name, {})
            older = next(
                (each for each in item.get("older_versions", []) if each["version"] == fingerprint), None
            )
            if older:
                self._found[name, fingerprint] = self._place_older(name, older)
            else:
                self._settle(name)
                self._found[name, fingerprint] = self._in_history(name, fingerprint)
        return self._found[name, fingerprint]

    def _in_history(self, name: str, fingerprint: str) -> ToolVersion | None:
        tool = self.tools.get(name)
        if tool is None or self._fingerprints.of(tool.latest) == fingerprint:
            return tool.latest if tool else None
        history = [
            *reversed(self.stage.versions[tool.pk]),
            *tool.versions.filter(number__gt=0).order_by("-number"),
        ]
        return next((version for version in history if self._fingerprints.of(version) == fingerprint), None)

    def _place_older(self, name: str, item: JSONObject) -> ToolVersion:
        with about(f"Tool {name}, older version {item['version']}"):
            if item in self._present.get(name, {}).get("older_versions", []) and (
                found := self._in_history(name, item["version"])
            ):
                return found
            fields = api_fields(name, item)
            if rules := fields.keys() & POLICY_FIELDS.keys():
                raise Invalid.field(min(rules), "belongs to the tool, and not to one of its versions.")
            definition, _ = self.stage.read(fields)
            callees = self._callees(definition, item, keep=False)
            if found := self._in_history(name, self._fingerprints.of_definition(definition, callees)):
                return found
            self._settled.discard(name)
            self._present.pop(name, None)
            return self._save(definition, fields | self._policy(name), item, callees).latest

    def _settle(self, name: str) -> None:
        if name in self._settled or name not in self._items:
            return
        item, tool = self._items[name], self.tools.get(name)
        with about(f"Tool {name}"):
            if item.get("kind") == "builtin":
                self._set_builtin_rules(item, tool)
            elif not same(_own_part(item), _own_part(self._present.get(name, {}))):
                fields = api_fields(name, item) | self._policy(name)
                definition, _ = self.stage.read(fields)
                self._save(definition, fields, item, self._callees(definition, item, keep=True))
        self._settled.add(name)

    def _policy(self, name: str) -> JSONObject:
        return {key: self._items[name].get(key, default) for key, default in POLICY_DEFAULTS.items()}

    def _set_builtin_rules(self, item: JSONObject, tool: Tool | None) -> None:
        if tool is None or not tool.is_builtin:
            raise Invalid("This Hive has no built-in of that name.")
        rules = BUILTIN_DEFAULTS | {key: value for key, value in item.items() if key not in ("name", "kind")}
        if any(key not in POLICY_FIELDS or getattr(tool, key) != value for key, value in rules.items()):
            stage_change(self.stage, tool, rules)

    def _callees(self, definition: Definition, item: JSONObject, *, keep: bool) -> list[ToolVersion]:
        """Without a pin, the one that the tool has now if `keep`, and otherwise the newest."""
        if self._depth > MAX_CHAIN_DEPTH:
            raise Invalid.field("config.calls", f"makes a loop, or a chain more than {MAX_CHAIN_DEPTH} deep.")
        tool = self.tools.get(definition.name)
        held = (
            {callee.name: callee for callee in self._fingerprints.callees(tool.latest)}
            if tool and keep
            else {}
        )
        callees = []
        self._depth += 1
        for name in dict.fromkeys(kind_named(definition.kind).callees(definition)):
            pin = item.get("pins", {}).get(name)
            if (
                pin is None
                and name in held
                and held[name].tool_id == getattr(self.tools.get(name), "pk", None)
            ):
                callees.append(held[name])
            else:
                callees.append(
                    self.pinned(name, pin or "latest", held.get(name), f"The tool {definition.name}")
                )
        self._depth -= 1
        return callees

    def _save(
        self, definition: Definition, fields: JSONObject, item: JSONObject, callees: list[ToolVersion]
    ) -> Tool:
        name = fields["name"]
        before = self.tools.get(name)
        if before and self._is_current(before, definition, read_policy(fields), callees):
            return before  # Someone who may not edit a tool can still apply a file that agrees with it.
        shared = {"pins": callees, "withheld": item.get("ungranted_secrets", [])}
        if before is None and self.stage.is_taken(name):
            raise Conflict("Someone else has a private tool of that name. Give yours another.")
        newest = before and before.latest
        if before:
            vetted = digest(
                definition_text(definition)
            )  # apply_configuration runs the cases that are required.
            tool = stage_change(self.stage, before, fields, vetted=vetted, **shared)
        else:
            tool = stage_new_tool(self.stage, fields, **shared, **self._items[name].get("imported", {}))
        if tool.latest != newest:
            self._fingerprints.add(tool.latest, callees)
            self.created.append(tool.latest)
        self.tools[name] = tool
        return tool

    def _is_current(
        self, tool: Tool, definition: Definition, policy: JSONObject, callees: list[ToolVersion]
    ) -> bool:
        unchanged = self._fingerprints.of_definition(definition, callees) == self._fingerprints.of(
            tool.latest
        )
        return unchanged and all(getattr(tool, key) == value for key, value in policy.items())


def _own_part(item: JSONObject) -> JSONObject:
    return {key: value for key, value in item.items() if key not in ("cases", "older_versions")}
