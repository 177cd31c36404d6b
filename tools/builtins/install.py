"""Gives each workspace the built-in tools, and keeps their definitions up to date."""

from dataclasses import asdict
from typing import Any

from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from hive.workspaces.changes import changing
from hive.workspaces.models import Workspace
from tools.builtins.kind import NAMES, builtin_named
from tools.kinds.base import Definition
from tools.models import Grant, Tool, ToolVersion, Visibility


def ensure_builtins(workspace_id: int) -> None:
    """A changed definition becomes a new version, which agents take like any other."""
    if not _outdated(workspace_id):
        return
    with changing(workspace_id):
        for tool, definition in _outdated(workspace_id):  # Again, now that no other process can interfere.
            tool.revision += 1
            tool.save()
            number = tool.current.number + 1 if tool.current else 1
            grants = (
                list(tool.current.grants.values("secret_name", "host", "given_by_id")) if tool.current else []
            )
            tool.current = ToolVersion.objects.create(
                workspace_id=workspace_id, tool=tool, number=number, **asdict(definition)
            )
            tool.save(update_fields=["current"])
            Grant.objects.bulk_create(Grant(version=tool.current, **grant) for grant in grants)


def _outdated(workspace_id: int) -> list[tuple[Tool, Definition]]:
    tools = Tool.objects.live(workspace_id).filter(name__in=NAMES).select_related("current")
    present = {tool.name: tool for tool in tools}
    outdated = []
    for name in NAMES:
        definition = builtin_named(name).definition
        tool = present.get(name)
        if tool is None:
            tool = Tool(workspace_id=workspace_id, name=name, source="builtin", visibility=Visibility.SHARED)
        elif not tool.is_builtin or tool.latest.definition == definition:
            continue  # A team's own tool keeps a name that a later release gives to a built-in.
        outdated.append((tool, definition))
    return outdated


def on_workspace_saved(instance: Workspace, created: bool, raw: bool, **_: Any) -> None:
    if created and not raw:  # A restored workspace brings its own.
        ensure_builtins(instance.pk)


def on_migrated(plan: list[tuple[Any, bool]] | None = None, **_: Any) -> None:
    if plan:  # Someone may have migrated only part of the way, where today's models do not fit.
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            return
    for workspace_id in Workspace.objects.values_list("pk", flat=True):
        ensure_builtins(workspace_id)
