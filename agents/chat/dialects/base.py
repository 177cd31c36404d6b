from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from agents.formats import ToolCall
from hive.common.jsontext import JSON, JSONObject

if TYPE_CHECKING:
    import httpx2


class Request(NamedTuple):
    base_url: str
    key: str
    model: str
    system: str
    tools: list[JSONObject]
    messages: list[JSONObject]


@dataclass
class RequestedCall:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)  # Pieces of JSON text.
    signature: JSON = None


@dataclass
class Reply:
    """It is filled in as the stream arrives, so that others can show it, or keep what came before a failure."""

    text: list[str] = field(default_factory=list)
    calls: list[RequestedCall] = field(default_factory=list)
    reasoning: JSON = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    stop_reason: str = ""


class Dialect(ABC):
    sees_images: ClassVar[bool]  # In the result of a tool.
    wants_all_reasoning: ClassVar[bool]  # Or only that of the turn in progress.

    @abstractmethod
    def assistant_message(self, text: str, calls: list[tuple[ToolCall, JSON]], reasoning: JSON) -> JSONObject:
        """An earlier reply. Each of its calls is given with its signature."""

    @abstractmethod
    def stream(self, request: Request, client: "httpx2.Client", reply: Reply) -> None:
        """Raises the SDK's errors."""
