"""What the JavaScript and Python kinds share."""

import re
from collections.abc import Mapping
from typing import ClassVar

from django import forms

from hive.common.errors import Invalid
from hive.common.jsontext import JSON, JSONObject
from hive.workspaces.models import Membership
from tools.kinds.base import Call, Definition, Kind, KindForm, Runner, Scope, SecretUse
from tools.limits import MAX_CHILD_CALLS
from tools.models import Tool
from tools.names import NAME
from tools.sandbox.failures import Thrown
from tools.sandbox.host import Host, Permissions
from tools.sandbox.language import language_named
from tools.widgets import NamePicker

MAX_CODE_CHARACTERS = 200_000
STRING_LITERAL = re.compile(
    r"""(?P<prefix>\b[fr]|)(?P<quote>\"{3}|'{3}|["'`])(?P<text>(?:\\.|(?!(?P=quote))[^\\\n])*+)(?P=quote)"""
)
NAMES_SCHEMA = {"type": "array", "items": {"type": "string"}, "maxItems": MAX_CHILD_CALLS}


class CodeForm(KindForm):
    """A language's form adds the field `code`."""

    secrets = forms.Field(
        required=False,
        widget=NamePicker("Add a secret"),
        help_text="The secrets that the code may read. A new name can be given its value later.",
    )
    calls = forms.Field(
        label="Tools that it calls",
        required=False,
        widget=NamePicker("Add a tool"),
        help_text="Each is pinned to its newest version when you save.",
    )

    def __init__(self, data: Mapping[str, object] | None = None, *, draft: JSONObject, scope: Scope) -> None:
        super().__init__(data, draft=draft, scope=scope)
        member = Membership(workspace_id=scope.workspace_id, user_id=scope.user_id)
        others = Tool.objects.visible_to(member).exclude(name=draft.get("name", "")).order_by("name")
        self.fields["secrets"].widget.suggestions = sorted(scope.secrets)
        self.fields["calls"].widget.suggestions = others.values_list("name", flat=True)

    def first_code(self, parameters: list[str]) -> str:
        """What the editor of a new tool holds."""
        raise NotImplementedError

    def initial_values(self) -> JSONObject:
        parameters = (self.draft.get("input_schema") or {}).get("properties") or {}
        return {"code": self.first_code(list(parameters))} | super().initial_values()

    def definition_fields(self) -> JSONObject:
        before = self.draft.get("config") or {}
        config = {"code": self.cleaned_data["code"]}
        if config["code"] == before.get("code", "").replace("\r\n", "\n"):
            config["code"] = before["code"]  # Line ends alone make no new version.
        for name in ("secrets", "calls"):
            if self.cleaned_data[name] or name in before:
                config[name] = self.cleaned_data[name]
        return {"config": config}


class CodeKind(Kind):
    reports_progress: ClassVar[re.Pattern[str]]
    reads_secret: ClassVar[str]  # An expression, with {} for the name.
    config_schema = {
        "type": "object",
        "properties": {
            "code": {"type": "string", "minLength": 1, "maxLength": MAX_CODE_CHARACTERS},
            "secrets": NAMES_SCHEMA,
            "calls": NAMES_SCHEMA,
        },
        "required": ["code"],
        "additionalProperties": False,
    }

    def prepare(self, definition: Definition) -> Runner:
        language = language_named(self.name)
        code = language.as_tool(definition.config["code"], definition.parameters)
        permissions = Permissions(definition.config.get("secrets", []), self.callees(definition))

        def run(call: Call) -> JSON:
            host = Host(call, definition.name, permissions)
            try:
                return language.run(code, host)
            except Thrown as thrown:
                raise host.uncaught(thrown) from None

        return run

    def check(self, definition: Definition, scope: Scope) -> None:
        for field in ("secrets", "calls"):
            if not all(map(NAME.fullmatch, definition.config.get(field, []))):
                # What was typed is left out: it may be a secret's value.
                message = (
                    "Give names, not values: up to 64 letters, digits and underscores, with no digit first."
                )
                raise Invalid.field(f"config.{field}", message)
        language = language_named(self.name)
        if problem := language.problem(definition.config["code"], definition.parameters, scope.workspace_id):
            raise Invalid.field("config.code", problem)

    def secret_uses(self, definition: Definition) -> set[SecretUse]:
        return {SecretUse(name, "") for name in definition.config.get("secrets", [])}

    def use_secret(self, config: JSONObject, text: str, name: str) -> JSONObject:
        def rewrite(literal: re.Match[str]) -> str:
            opening, quote = literal["prefix"] + literal["quote"], literal["quote"]
            pieces = [piece and f"{opening}{piece}{quote}" for piece in literal["text"].split(text)]
            if len(pieces) == 1:
                return literal[0]
            reads = self.reads_secret.format(name)
            terms = [term for piece in pieces for term in (reads, piece) if term][1:]
            return terms[0] if len(terms) == 1 else f"({' + '.join(terms)})"

        code = STRING_LITERAL.sub(rewrite, config["code"])
        if text in code:
            advice = f"Set a secret yourself, and read it with {self.reads_secret.format('NAME')}."
            raise Invalid(
                f"The credential is not only in plain strings, so it cannot be moved for you. {advice}"
            )
        return config | {"code": code, "secrets": [*config.get("secrets", []), name]}

    def callees(self, definition: Definition) -> list[str]:
        return list(dict.fromkeys(definition.config.get("calls", [])))

    def streams(self, definition: Definition) -> bool:
        return bool(self.reports_progress.search(definition.config["code"]))

    def describe(self, definition: Definition) -> str:
        callees = self.callees(definition)
        return f"{self.label} that calls {', '.join(callees)}" if callees else self.label
