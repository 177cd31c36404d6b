"""The forms of an agent's pages. The operations check the values; these only read them."""

from typing import Any

from django import forms

from agents.models import Agent, ProviderKind
from agents.saving import SETTINGS
from hive.common import jsontext
from hive.common.ids import digest
from hive.common.jsontext import JSON, JSONObject
from hive.workspaces.forms import role_choices
from hive.workspaces.models import Membership, Role
from tools.models import File
from tools.widgets import PLAIN_TYPING, read_json_object


class ObjectField(forms.CharField):
    """A JSON object. Nothing typed is an empty one."""

    def __init__(self, *, example: str, **options: Any) -> None:
        attrs = {"rows": 3, "class": "mono", "placeholder": example, **PLAIN_TYPING}
        super().__init__(required=False, widget=forms.Textarea(attrs), **options)

    def prepare_value(self, value: Any) -> Any:
        return (jsontext.pretty(value) if value else "") if isinstance(value, dict) else value

    def clean(self, value: Any) -> JSONObject:
        return read_json_object(super().clean(value) or "{}")


def _switch(label: str, help_text: str) -> forms.BooleanField:
    return forms.BooleanField(label=label, help_text=help_text, required=False)


class AgentForm(forms.Form):
    """`seen` has a fingerprint of each value that the form was drawn with, which tells who changed what."""

    name = forms.CharField(
        max_length=100, widget=forms.TextInput({"placeholder": "Data Analyst", "autocomplete": "off"})
    )
    model = forms.CharField(
        required=False,
        max_length=200,
        widget=forms.TextInput({"list": "known-models", "placeholder": "gpt-4o", **PLAIN_TYPING}),
        help_text="For the Chat tab. A program that connects brings its own.",
    )
    system_prompt = forms.CharField(
        required=False,
        widget=forms.Textarea(
            {"rows": 5, "placeholder": "You help our analysts. Look figures up; never guess them."}
        ),
    )
    require_approval = _switch(
        "Require approval before execution",
        "Each call waits for a person. A tool can also demand this for itself.",
    )
    log_executions = _switch(
        "Log all executions",
        "When off, arguments and results are erased once delivered. Counts, latency and error codes remain.",
    )
    max_calls_per_message = forms.IntegerField(
        label="Maximum calls per message",
        required=False,
        min_value=1,
        widget=forms.NumberInput({"placeholder": "No limit", "class": "cap"}),
        help_text="A tool's maximum per conversation is beside its checkbox. Calls that tools make count too. "
        "For a caller that sends no ids, a message is one minute and a conversation is one hour, for each key.",
    )
    list_tools_in_prompt = _switch(
        "List the tools in the system prompt", "In the chat, their names and descriptions follow the prompt."
    )
    tool_search = _switch(
        "Let the model search for tools",
        "For hundreds of tools: the model sees only search_tools and call_tool. Each tool's rules still apply.",
    )
    params = ObjectField(
        example='{"region": "eu"}',
        help_text="Templates read these as {{agent.params.region}}. The model cannot set them.",
    )
    files = forms.MultipleChoiceField(  # type: ignore[assignment]
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="The files that this agent's tools may read.",
    )
    seen = forms.JSONField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: Any, agent: Agent, *, editable: bool = True) -> None:
        files = (
            File.objects.filter(workspace_id=agent.workspace_id)
            .order_by("name")
            .values_list("name", flat=True)
        )
        self.saved = {key: getattr(agent, key) for key in SETTINGS} | {
            "files": list(files.filter(agents__id=agent.pk))
        }
        seen = {key: _fingerprint(value) for key, value in self.saved.items()}
        super().__init__(data.copy() if data else None, initial=self.saved | {"seen": seen}, label_suffix="")
        self.fields["files"].choices = [(name, name) for name in files]  # type: ignore[attr-defined]
        for field in self.fields.values():
            field.disabled = not editable

    def clean_system_prompt(self) -> str:
        return self.cleaned_data["system_prompt"].replace("\r\n", "\n")

    def clean_seen(self) -> JSONObject:
        seen = self.cleaned_data["seen"]
        return seen if isinstance(seen, dict) else {}

    def changes(self) -> JSONObject:
        """The valid values that the person changed."""
        seen = self.cleaned_data.get("seen", {})
        typed = {key: self.cleaned_data[key] for key in self.saved if key in self.cleaned_data}
        return {key: value for key, value in typed.items() if _fingerprint(value) != seen.get(key)}

    def take_clashes(self) -> list[tuple[str, JSON]]:
        """The label and saved value of each field that someone else changed too. Saving again replaces those."""
        seen, clashes = self.cleaned_data.get("seen", {}), []
        for key, mine in self.changes().items():
            theirs = _fingerprint(self.saved[key])
            if key in seen and theirs not in (seen[key], _fingerprint(mine)):
                seen[key] = theirs
                clashes.append((str(self[key].label), self.saved[key]))
        self.data["seen"] = jsontext.dumps(seen)  # type: ignore[index]
        return clashes


def _fingerprint(value: JSON) -> str:
    if isinstance(value, str):  # A browser changes line ends, and a form trims.
        value = "\n".join(value.strip().splitlines())
    return digest(jsontext.dumps(sorted(value) if isinstance(value, list) else value))[:16]


class KeyForm(forms.Form):
    name = forms.CharField(
        label="Key name",
        required=False,
        max_length=100,
        widget=forms.TextInput({"placeholder": "Production", "autocomplete": "off"}),
    )
    role = forms.ChoiceField(initial=Role.MEMBER, help_text="Tools that list roles check this one.")
    context = ObjectField(
        label="Fixed context",
        example='{"tenant": "acme"}',
        help_text="Added to every call's context. A caller cannot override it.",
    )

    def __init__(self, data: Any, by: Membership) -> None:
        super().__init__(data, label_suffix="")
        self.fields["role"].choices = role_choices(by)  # type: ignore[attr-defined]


class MessageForm(forms.Form):
    message = forms.CharField(
        widget=forms.Textarea(
            {"rows": 2, "aria-label": "Message", "placeholder": "Ask the agent…", "autofocus": True}
        )
    )
    context = ObjectField(
        example='{"user_id": "42"}',
        help_text="What a caller would send. Tools read it; the model does not see it.",
    )


class ProviderForm(forms.Form):
    name = forms.CharField(max_length=64, widget=forms.TextInput(PLAIN_TYPING))
    kind = forms.ChoiceField(choices=ProviderKind.choices)
    base_url = forms.CharField(
        label="Address",
        required=False,
        widget=forms.TextInput(
            {"class": "mono", "placeholder": "https://models.example.com/v1", **PLAIN_TYPING}
        ),
        help_text="OpenAI and Anthropic have their own if you leave it empty.",
    )
    key = forms.CharField(
        label="API key",
        required=False,
        # Never sent back, so the browser keeps the field when the form returns with an error.
        widget=forms.PasswordInput({"autocomplete": "new-password", "hx-preserve": True}),
        help_text="Stored as a secret, and never shown again. Most local servers need none.",
    )
    secret = forms.CharField(
        label="Secret",
        required=False,
        widget=forms.TextInput({"class": "mono", "list": "secret-names", **PLAIN_TYPING}),
        help_text="One that already holds the key, or a name for the new one.",
    )
    models = forms.CharField(
        required=False,
        widget=forms.TextInput({"class": "mono", **PLAIN_TYPING}),
        help_text="Optional, separated by commas. They lead agents to this provider, and the first is the default.",
    )
