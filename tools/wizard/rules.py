from django import forms

from hive.common.jsontext import JSONObject
from hive.workspaces.models import ROLE_RANK, Role
from tools.kinds.base import KindForm
from tools.models import Tool, Visibility
from tools.widgets import mono_input

VISIBILITIES = [
    (Visibility.PRIVATE.value, "Private", "Only its author sees it."),
    (Visibility.WORKSPACE.value, "Workspace", "Everyone sees it. Its author and admins use it."),
    (Visibility.SHARED.value, "Shared", "Every member may test it and attach it."),
]
FIELD_AT = {
    "rate_limit.calls": "rate_calls",
    "rate_limit.seconds": "rate_seconds",
    "access.roles": "role",
    "access.condition": "condition",
}


class RulesForm(KindForm):
    """What binds every version of a tool at once."""

    template_name = "tools/wizard/rules.html"
    visibilities = VISIBILITIES
    tool: Tool | None = None  # The saved one, whose agents a change of visibility can affect.

    visibility = forms.ChoiceField(choices=Visibility)
    requires_approval = forms.BooleanField(required=False, label="Each call waits for a person's approval")
    require_passing_cases = forms.BooleanField(
        required=False, label="Its test cases must pass before a new version is saved"
    )
    rate_calls = forms.IntegerField(
        label="Rate limit, in calls",
        required=False,
        min_value=1,
        widget=forms.NumberInput({"placeholder": "No limit"}),
    )
    rate_seconds = forms.IntegerField(label="In how many seconds", required=False, min_value=1)
    rate_per = forms.ChoiceField(
        label="Counted for", choices=[("caller", "Each caller"), ("tool", "All callers together")]
    )
    role = forms.ChoiceField(
        label="Who may call it",
        required=False,
        choices=[
            ("", "Members, admins and owners"),
            (Role.ADMIN.value, "Admins and owners"),
            (Role.OWNER.value, "Owners"),
        ],
        help_text="By the role of the key, or of the person who tests.",
    )
    condition = forms.CharField(
        required=False,
        widget=mono_input("user.verified && context.swarm.is_internal"),
        help_text="A CEL expression over user, agent, context and arguments. A call is refused unless it is true.",
    )
    namespace = forms.CharField(required=False, max_length=64)
    tags = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "finance, read-only"}))

    @property
    def needs_showing(self) -> bool:
        rules = ("requires_approval", "require_passing_cases", "rate_calls", "role", "condition")
        return bool(self.errors) or any(self[name].value() for name in rules)

    def initial_values(self) -> JSONObject:
        limit, access = self.draft.get("rate_limit") or {}, self.draft.get("access") or {}
        lowest = min(access.get("roles", []), key=ROLE_RANK.__getitem__, default="")
        return {
            "visibility": self.draft.get("visibility", Visibility.WORKSPACE.value),
            "requires_approval": self.draft.get("requires_approval", False),
            "require_passing_cases": self.draft.get("require_passing_cases", False),
            "rate_calls": limit.get("calls"),
            "rate_seconds": limit.get("seconds", 60),
            "rate_per": limit.get("per", "caller"),
            "role": lowest if lowest in (Role.ADMIN, Role.OWNER) else "",
            "condition": " ".join(access.get("condition", "").splitlines()).strip(),
            "namespace": self.draft.get("namespace", "global"),
            "tags": ", ".join(self.draft.get("tags", [])),
        }

    def clean(self) -> JSONObject:
        if self.cleaned_data.get("rate_calls") and self.cleaned_data.get("rate_seconds", 1) is None:
            self.add_error("rate_seconds", "Say how many seconds the limit covers.")
        return self.cleaned_data

    def definition_fields(self) -> JSONObject:
        typed = self.cleaned_data
        fields = {name: typed[name] for name in ("visibility", "requires_approval", "require_passing_cases")}
        limit = {name: typed[f"rate_{name}"] for name in ("calls", "seconds", "per")}
        fields |= {
            "rate_limit": limit if limit["calls"] else None,
            "namespace": typed["namespace"] or "global",
        }
        if "tags" in self.changed_data:
            fields["tags"] = list(dict.fromkeys(filter(None, map(str.strip, typed["tags"].split(",")))))
        edited = {"roles": typed["role"] and [typed["role"]]} if "role" in self.changed_data else {}
        edited |= {"condition": typed["condition"]} if "condition" in self.changed_data else {}
        if edited:
            access = (self.draft.get("access") or {}) | edited
            fields["access"] = {name: value for name, value in access.items() if value} or None
        return fields

    def field_for(self, path: str) -> str | None:
        return FIELD_AT.get(path) or super().field_for(path)
