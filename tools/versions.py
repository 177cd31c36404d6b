"""Making the rows of a tool's history, and the unnumbered ones that stand for drafts under test."""

from dataclasses import asdict
from datetime import timedelta

from django.utils import timezone

from hive.common import jsontext
from hive.workspaces.models import Membership
from tools.grants import record_uses
from tools.kinds.base import Definition
from tools.limits import APPROVAL_HOURS
from tools.models import Tool, ToolVersion


def definition_text(definition: Definition) -> str:
    """Compared as text, because the order of parameters matters and 1 is not true."""
    return jsontext.dumps(asdict(definition) | {"timeout_seconds": float(definition.timeout_seconds)})


def add_version(
    definition: Definition,
    number: int,
    tool: Tool | None,
    base: ToolVersion | None,
    callees: list[ToolVersion],
    by: Membership,
) -> ToolVersion:
    writers = set(base.writers) if base else set()
    if base is None or (base.kind, base.config, base.auth) != (
        definition.kind,
        definition.config,
        definition.auth,
    ):
        writers.add(by.user_id)
    version = ToolVersion.objects.create(
        workspace_id=by.workspace_id,
        tool=tool,
        number=number,
        author=by.user,
        writers=sorted(writers),
        **asdict(definition),
    )
    version.callees.add(*callees)
    record_uses(version, base, by)
    return version


def is_same(version: ToolVersion, definition: Definition, callees: list[ToolVersion]) -> bool:
    same_text = definition_text(definition) == definition_text(version.definition)
    return same_text and set(callees) == set(version.callees.all())


def draft_version(
    definition: Definition,
    tool: Tool | None,
    base: ToolVersion | None,
    callees: list[ToolVersion],
    by: Membership,
) -> ToolVersion:
    """The member's last draft is used again while it is unchanged, so that a grant to its code holds."""
    drafts = ToolVersion.objects.filter(workspace_id=by.workspace_id, number=0, tool=tool, author=by.user)
    recent = drafts.filter(created_at__gt=timezone.now() - timedelta(hours=APPROVAL_HOURS / 2))
    last = recent.filter(name=definition.name).order_by("pk").last()
    if last and (base is None or last.pk > base.pk) and is_same(last, definition, callees):
        return last
    return add_version(definition, 0, tool, base, callees, by)
