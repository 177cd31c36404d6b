from dataclasses import dataclass
from functools import cached_property
from typing import Any

from hive.workspaces.pages import MemberRequest
from monitoring.directory import Directory
from monitoring.figures import tiers
from monitoring.figures.reading import Rows, rollups
from monitoring.figures.windows import Window, in_url
from monitoring.log.links import log_url
from tools.models import Tool


@dataclass(frozen=True)
class Lens:
    """The calls that a dashboard is about. Its figures and its links both come from here, so they agree."""

    request: MemberRequest
    tool: Tool | None = None
    agent_id: str = ""

    @cached_property
    def window(self) -> Window:
        return Window.named(self.request.GET.get("window", ""))

    @cached_property
    def tests(self) -> bool:
        return bool(self.request.GET.get("tests"))

    @cached_property
    def directory(self) -> Directory:
        return Directory(self.request.member)

    def rollups(self, pieces: list[tiers.Piece], **equal: Any) -> list[Rows]:
        return rollups(self.request.member.workspace_id, pieces, tests=self.tests, **equal)

    @cached_property
    def filters(self) -> dict[str, str]:
        return {
            "tool": self.tool.name if self.tool else "",
            "agent": self.agent_id,
            "status": "ended",
            "source": "" if self.tests else "agents",
            "since": in_url(self.window.since),
        }

    def link(self, **narrower: object) -> str:
        return log_url(**self.filters | narrower)
