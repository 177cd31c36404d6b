from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from agents.formats.schemas import provider_schema
from agents.results import media_of
from hive.common.errors import Invalid
from hive.common.jsontext import JSON, JSONObject
from tools.kinds.base import Definition
from tools.models import Execution

IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")  # Providers refuse any other.


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: JSON  # As the model sent them, even as malformed JSON text: admission explains the fault.


Answers = Sequence[tuple[ToolCall, Execution]]


class Format(ABC):
    @abstractmethod
    def tools(self, definitions: list[Definition]) -> list[JSONObject]:
        """The `tools` of a request to the provider."""

    @abstractmethod
    def read_calls(self, turn: JSON) -> list[ToolCall]:
        """The calls in a model's turn, or in the whole reply around it. Raises Invalid."""

    @abstractmethod
    def results(self, answers: Answers) -> list[JSONObject]:
        """What to append to the conversation, after the model's turn."""


def declaration(definition: Definition, schema_field: str) -> JSONObject:
    return {
        "name": definition.name,
        "description": definition.description or definition.display_name or definition.name,
        schema_field: provider_schema(definition.input_schema),
    }


def field(value: JSON, name: str) -> JSON:
    return value.get(name) if isinstance(value, dict) else None


def objects(value: JSON) -> list[JSONObject]:
    """The objects in a list. An object alone is a list of one."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def tool_call(call_id: JSON, name: JSON, arguments: JSON) -> ToolCall:
    if not isinstance(call_id, str) or not isinstance(name, str):
        raise Invalid.field("message", "has a call with no id or no name. Send the model's turn unchanged.")
    return ToolCall(call_id, name, arguments)


def image_of(execution: Execution) -> JSONObject | None:
    media = media_of(execution)
    return media if media and media["content_type"] in IMAGE_TYPES else None
