"""Comparing versions, and the unnumbered ones that stand for drafts under test."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from hive.common import jsontext
from tools.kinds.base import Definition
from tools.limits import APPROVAL_HOURS
from tools.models import Tool, ToolVersion
from tools.staging import Stage


def definition_text(definition: Definition) -> str:
    """Compared as text, because the order of parameters matters and 1 is not true."""
    return jsontext.dumps(vars(definition) | {"timeout_seconds": float(definition.timeout_seconds)})


def is_same(version: ToolVersion, definition: Definition, callees: list[ToolVersion], stage: Stage) -> bool:
    same_text = definition_text(definition) == definition_text(version.definition)
    return same_text and set(callees) == set(stage.callees_of(version))


def draft_version(
    definition: Definition,
    tool: Tool | None,
    base: ToolVersion | None,
    callees: list[ToolVersion],
    stage: Stage,
) -> ToolVersion:
    """The member's last draft is used again while it is unchanged, so that a grant to its code holds."""
    by = stage.by
    drafts = ToolVersion.objects.filter(workspace_id=by.workspace_id, number=0, tool=tool, author=by.user)
    recent = drafts.filter(created_at__gt=timezone.now() - timedelta(hours=APPROVAL_HOURS / 2))
    last = recent.filter(name=definition.name).order_by("pk").last()
    if last and (base is None or last.pk > base.pk) and is_same(last, definition, callees, stage):
        return last
    version = stage.add_version(definition, 0, tool, base, callees)
    with transaction.atomic():
        stage.batch.write()
    return version
