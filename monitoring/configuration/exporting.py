"""A workspace as one member sees it, written as a configuration."""

from collections import defaultdict

from agents.models import Agent, Assignment
from agents.saving import SETTINGS
from hive.common.jsontext import JSONObject
from hive.workspaces.models import Membership
from monitoring.configuration import yamltext
from monitoring.configuration.document import (
    BUILTIN_DEFAULTS,
    DEFINITION_DEFAULTS,
    FORMAT,
    POLICY_DEFAULTS,
    model_defaults,
    without_defaults,
)
from monitoring.configuration.fingerprints import Fingerprints
from monitoring.configuration.providers import export_providers
from monitoring.configuration.rules import export_rules
from tools import cases
from tools.definitions import POLICY_FIELDS, tool_fields
from tools.grants import is_granted
from tools.kinds.base import SecretUse
from tools.models import Case, Grant, Secret, Tool, ToolVersion, Variable

AGENT_DEFAULTS = model_defaults(Agent, SETTINGS)
READING_ORDER = ["name", "display_name", "description", "kind", "input_schema", "config"]


def export_configuration(*, by: Membership) -> tuple[str, list[str]]:
    """The YAML, and what it leaves out."""
    export = Export(by)
    title = f"The configuration of the Hive workspace {by.workspace.name}. It names secrets, and holds none."
    return yamltext.dump(export.document, [title, *export.notes]), export.notes


class Export:
    def __init__(self, by: Membership) -> None:
        self._by = by
        self._fingerprints = Fingerprints(by.workspace_id)
        self._visible = {tool.pk: tool for tool in Tool.objects.visible_to(by).select_related("current")}
        self._older: dict[int | None, dict[str, ToolVersion]] = defaultdict(dict)
        self.providers = export_providers(by)
        self._secrets = {provider["secret"] for provider in self.providers.values() if "secret" in provider}
        self._load_grants()
        self.notes: list[str] = []
        self.numbers: dict[str, int] = {}  # Of the versions that are pinned, by fingerprint.
        self.agents = self._agents()
        self.tools = self._tools()
        self.rules = export_rules(by)
        variables = Variable.objects.filter(workspace_id=by.workspace_id).values_list("name", "value")
        self.variables = dict(sorted(variables))
        if hidden := Tool.objects.hidden_from(by).filter(deleted_at=None).count():
            self.notes.append(
                f"Left out: {hidden} private tool(s) of other people. Each can export their own."
            )

    @property
    def document(self) -> JSONObject:
        sections = {
            "secrets": sorted(self._secrets),
            "variables": self.variables,
            "providers": list(self.providers.values()),
            "tools": [tool for name, tool in self.tools.items() if tool != {"name": name, "kind": "builtin"}],
            "agents": list(self.agents.values()),
            "alert_rules": list(self.rules.values()),
        }
        return {"hive": FORMAT} | {name: section for name, section in sections.items() if section}

    def _load_grants(self) -> None:
        workspace_id = self._by.workspace_id
        self.givers: dict[int, dict[SecretUse, list[int | None]]] = defaultdict(lambda: defaultdict(list))
        grants = Grant.objects.filter(version__workspace_id=workspace_id, version__number__gt=0)
        for version_id, name, host, giver in grants.values_list("version", "secret_name", "host", "given_by"):
            self.givers[version_id][SecretUse(name, host)].append(giver)
        self.set_secrets = {
            secret.name: secret for secret in Secret.objects.filter(workspace_id=workspace_id).defer("value")
        }
        members = Membership.objects.filter(workspace_id=workspace_id, user__is_active=True)
        self._members: dict[int | None, Membership] = {member.user_id: member for member in members}

    def is_granted(self, use: SecretUse, givers: list[int | None]) -> bool:
        """A secret that is not set is judged as if this member set it."""
        secret = self.set_secrets.get(use.name) or Secret(owner_id=self._by.user_id)
        return is_granted(secret, use, givers, self._members.get)

    def _pin(self, version: ToolVersion) -> str:
        """The version's fingerprint. An older one joins the export, with all that it calls."""
        tool, fingerprint = self._visible[version.tool_id or 0], self._fingerprints.of(version)
        self.numbers[fingerprint] = version.number
        is_older = fingerprint != self._fingerprints.of(tool.latest)
        if is_older and not tool.is_builtin and fingerprint not in self._older[tool.pk]:
            self._older[tool.pk][fingerprint] = version
            self._pins(version)
        return fingerprint

    def _pins(self, version: ToolVersion) -> dict[str, str]:
        callees = self._fingerprints.callees(version)
        return {callee.name: self._pin(callee) for callee in callees if callee.tool_id in self._visible}

    def _agents(self) -> dict[str, JSONObject]:
        """By id, the oldest first."""
        agents = Agent.objects.filter(workspace_id=self._by.workspace_id).order_by("pk")
        tools, files = defaultdict(list), defaultdict(list)
        assignments = Assignment.objects.filter(agent__in=agents)
        pinned = ToolVersion.objects.filter(pk__in=assignments.values("pinned"))
        versions = {version.pk: version for version in pinned}
        for agent_id, tool_id, pin, cap in assignments.values_list(
            "agent", "tool", "pinned", "max_calls_per_conversation"
        ):
            if tool := self._visible.get(tool_id):
                entry: JSONObject = {"tool_id": tool.name}
                entry |= {"version": self._pin(versions[pin])} if pin else {"follow": True}
                tools[agent_id].append(entry | ({"max_calls_per_conversation": cap} if cap else {}))
        for agent_id, name in agents.exclude(files=None).values_list("pk", "files__name"):
            files[agent_id].append(name)
        return {
            agent.pk: without_defaults(
                {key: getattr(agent, key) for key in SETTINGS}
                | {
                    "files": sorted(files[agent.pk]),
                    "tools": sorted(tools[agent.pk], key=lambda e: e["tool_id"]),
                },
                AGENT_DEFAULTS | {"files": [], "tools": []},
            )
            for agent in agents
        }

    def _tools(self) -> dict[str, JSONObject]:
        tools = sorted(self._visible.values(), key=lambda tool: tool.name)
        for tool in tools:
            self._pins(tool.latest)  # First, so that each older version is known before its tool is written.
        saved = defaultdict(list)
        for case in Case.objects.filter(tool__workspace_id=self._by.workspace_id):
            saved[case.tool_id].append(without_defaults(cases.case_fields(case), cases.DEFAULTS))
        return {tool.name: self._tool(tool, saved[tool.pk]) for tool in tools}

    def _tool(self, tool: Tool, saved_cases: list[JSONObject]) -> JSONObject:
        policy = {key: getattr(tool, key) for key in POLICY_FIELDS}
        if tool.is_builtin:
            return {"name": tool.name, "kind": "builtin"} | without_defaults(policy, BUILTIN_DEFAULTS)
        older = sorted(self._older[tool.pk].items(), key=lambda pair: pair[1].number)
        extras = {
            "imported": tool.origin and {"source": tool.source, "origin": tool.origin},
            "cases": saved_cases,
            "older_versions": [{"version": label} | self._version(tool, version) for label, version in older],
        }
        entry = (
            {"name": tool.name} | self._version(tool, tool.latest) | without_defaults(policy, POLICY_DEFAULTS)
        )
        return entry | {key: value for key, value in extras.items() if value}

    def _version(self, tool: Tool, version: ToolVersion) -> JSONObject:
        given = tool_fields(tool, version)
        ordered = {
            key: given[key] for key in [*READING_ORDER, *given] if key != "name" and key not in POLICY_FIELDS
        }
        uses = self.givers[version.pk]
        self._secrets.update(use.name for use in uses)
        ungranted = sorted(
            {
                use.name
                for use, givers in uses.items()
                if self._by.user_id not in givers and not self.is_granted(use, givers)
            }
        )
        entry = ordered | {"pins": self._pins(version), "ungranted_secrets": ungranted}
        return without_defaults(entry, DEFINITION_DEFAULTS | {"pins": {}, "ungranted_secrets": []})
