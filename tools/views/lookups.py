from django.db.models import Q

from hive.common.errors import NotFound
from hive.workspaces.pages import MemberRequest
from tools.models import Tool, ToolVersion
from tools.saving import find_version


def as_number(text: str) -> int:
    """0, which is no version's number and no row's id, for anything else."""
    return int(text) if text.isdecimal() and len(text) < 10 else 0


def version_numbered(tool: Tool, number: str | None) -> ToolVersion:
    """Without a number, the newest."""
    return find_version(tool, as_number(number) if number else None)


def asked_version(request: MemberRequest, tool: Tool) -> ToolVersion:
    return version_numbered(tool, request.GET.get("version"))


def posted_version(request: MemberRequest, tool: Tool) -> ToolVersion:
    """The one whose id is in `version_id`: a saved one, or the member's own draft."""
    versions = tool.versions.filter(Q(number__gt=0) | Q(author=request.member.user))
    version = versions.filter(pk=as_number(request.POST.get("version_id", ""))).first()
    if version is None:
        raise NotFound(f"{tool.name} has no such version. Reload the page.")
    return version
