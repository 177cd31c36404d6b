"""The contract between a kind of tool and the rest of Hive."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, Protocol

from django import forms

from hive.common.jsontext import JSON, JSONObject
from tools.caller import Caller
from tools.deadlines import Deadline
from tools.outbound.addresses import AddressPolicy
from tools.templating import placeholder, replace_text


@dataclass(frozen=True)
class Definition:
    """The part of a tool that is versioned."""

    name: str
    kind: str
    config: JSONObject
    input_schema: JSONObject = field(default_factory=lambda: {"type": "object", "properties": {}})
    display_name: str = ""
    description: str = ""
    output_schema: JSONObject | None = None
    auth: JSONObject | None = None
    timeout_seconds: float = 30
    retries: int = 0

    @property
    def parameters(self) -> JSONObject:
        return self.input_schema.get("properties", {})


class SecretUse(NamedTuple):
    """A secret that a definition names, and where it goes. Grants are given to one use."""

    name: str
    # The host as written, placeholders and all: `api.example.com:8443`, `{{vars.base}}` or
    # `{{SLACK_URL}}`. Empty for code, which can send a secret anywhere.
    host: str


class Scope(NamedTuple):
    """What exists in the workspace when a definition is saved."""

    workspace_id: int
    user_id: int
    is_admin: bool
    secrets: frozenset[str]
    variables: frozenset[str]


class Hints(NamedTuple):
    read_only: bool = False
    destructive: bool = False


class Call(Protocol):
    """One run of a tool, as its kind sees it. The methods may be called from any thread."""

    id: str
    arguments: JSONObject  # Valid, with defaults filled in.
    caller: Caller
    deadline: Deadline
    network: AddressPolicy
    variables: Mapping[str, str]
    depth: int  # 0, or how many tools stand above this one in a chain.
    # Facts for the agent, such as `status` and `tries`. Kept whether the call succeeds or fails.
    metadata: JSONObject
    # For operators alone. Pages show `request` {method, url, headers, body}, `reply` {status, headers,
    # body}, `console` [{level, text}], `stack` and `query`. Long text is cut after it is redacted.
    detail: JSONObject

    def secret(self, use: SecretUse, host: str | Callable[[str], str] = "") -> str:
        """The value, or `missing_secret` if it is unset or not granted to this use.

        `host` is the real `host[:port]` that the value is sent to, and is empty for code. For a secret
        that is itself part of the address, pass a function that works the host out from its value.
        """

    def conceal(self, value: str) -> None:
        """Redact a value that was derived from a secret, such as an OAuth token."""

    def report_progress(self, progress: float, status: str = "") -> None:
        """`progress` runs from 0 to 100."""

    def call_tool(self, name: str, arguments: JSON) -> JSON:
        """Run a declared tool in this thread and return its result, or raise its CallError."""

    def runtime_params(self) -> JSONObject:
        """The conversation's state as it is now."""

    def update_runtime_params(self, change: Callable[[JSONObject], None]) -> JSONObject:
        """Apply a quick, in-place `change` under a lock that every process shares. Returns the new state."""


Runner = Callable[[Call], JSON]


class KindForm(forms.Form):
    """A kind's step in the wizard. Its `template_name` renders the fields, and gets them as `form`."""

    def __init__(self, data: Mapping[str, object] | None = None, *, draft: JSONObject, scope: Scope) -> None:
        """`draft` is the definition so far, as the API spells it. Any part of it may be missing."""
        self.draft = draft
        self.scope = scope
        super().__init__(data, initial=self.initial_values())

    def initial_values(self) -> JSONObject:
        """The fields' values for the draft. Loading and saving the form must lose nothing."""
        return dict(self.draft.get("config") or {})

    def definition_fields(self) -> JSONObject:
        """The top-level fields that a valid form sets: `config`, and any of `auth`, `retries` and so on."""
        return {"config": self.cleaned_data}

    def field_for(self, path: str) -> str | None:
        """The field beside which an error at `path`, such as `config.url`, is shown."""
        name = path.removeprefix("config.").split(".")[0]
        return name if name in self.fields else None


class Kind(ABC):
    name: ClassVar[str]
    label: ClassVar[str]
    summary: ClassVar[str]  # One sentence, for the wizard.
    config_schema: ClassVar[JSONObject]  # Checked before any method below is called.
    auth_schema: ClassVar[JSONObject | None] = None  # None: the kind takes no `auth`.
    form: ClassVar[type[KindForm] | None] = None  # None: people cannot create one.

    @abstractmethod
    def prepare(self, definition: Definition) -> Runner:
        """Compile a version, once a process. The runner returns JSON or raises CallError, by the deadline."""

    def complete(self, fields: JSONObject) -> JSONObject:
        """Add what the kind implies to a definition, such as an input schema. `config` is not checked yet."""
        return fields

    def check(self, definition: Definition, scope: Scope) -> None:  # noqa: B027
        """Raise `Invalid.field(path, message)` for what must not be saved."""

    def secret_uses(self, definition: Definition) -> set[SecretUse]:
        return set()

    def use_secret(self, config: JSONObject, text: str, name: str) -> JSONObject:
        """The configuration with the secret `name` wherever `text` was typed."""
        return replace_text(config, text, placeholder(name))

    def callees(self, definition: Definition) -> list[str]:
        """The names of the tools that it may call."""
        return []

    def hints(self, definition: Definition) -> Hints:
        return Hints()

    def streams(self, definition: Definition) -> bool:
        """Whether it reports progress."""
        return False

    def describe(self, definition: Definition) -> str:
        """One line for lists, such as `GET api.example.com/v1/quote/{{symbol}}`."""
        return self.label
