"""What an import is given, and what every importer returns."""

from collections.abc import Callable
from dataclasses import dataclass, field

from hive.common.errors import TooLarge
from hive.common.jsontext import JSONObject
from tools.limits import MAX_IMPORT_OPERATIONS

Progress = Callable[[int, int], None]  # How many are done, and of how many.


@dataclass(frozen=True)
class Source:
    text: str
    base_url: str = ""
    token: str = ""  # Sent as a bearer token when the text is a URL.


class Unsupported(Exception):
    """Why one operation or command is skipped, as a sentence."""


@dataclass
class Candidate:
    fields: JSONObject  # A tool as the API spells it. One that is skipped has only a name.
    origin: str = ""  # `FAMILY PLACE`, where the family names the API or server. It finds the tool again.
    label: str = ""  # Such as `GET /pets/{id}`.
    skip: str = ""
    notes: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.fields["name"]

    @property
    def needs_endpoint(self) -> bool:
        """A model's function definition says nothing of what to run."""
        return not self.skip and not self.fields.keys() & {"kind", "config", "endpoint"}


@dataclass
class Found:
    source: str  # As in Tool.source.
    title: str
    candidates: list[Candidate]
    # Put before a name that another tool has. With none, such a tool is skipped.
    prefix: str = ""


def check_count(count: int) -> None:
    if count > MAX_IMPORT_OPERATIONS:
        raise TooLarge(
            f"This has more than the limit of {MAX_IMPORT_OPERATIONS:,} operations. Import it in parts."
        )
