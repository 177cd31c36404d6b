"""A process's cache of one workspace, good until that workspace's next change."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from django.db import connection

from hive.common.batching import Batcher
from hive.common.lanes import marks, reader
from hive.workspaces.models import Membership, Workspace

Value = TypeVar("Value")
MAX_ENTRIES = 20_000


class Snapshot:
    def __init__(self, workspace_id: int, revision: int) -> None:
        self.workspace_id = workspace_id
        self.revision = revision
        self._values: dict[Hashable, Any] = {}
        self._loading = threading.RLock()

    def get(self, key: Hashable, load: Callable[[], Value]) -> Value:
        try:
            return self._values[key]
        except KeyError:
            pass
        # One thread loads, and not each of the hundreds that notice a change together.
        with self._loading:
            if key not in self._values:
                if len(self._values) >= MAX_ENTRIES:
                    self._values = {}
                self._values[key] = _returning_connection(load)
            return self._values[key]

    def member(self, user_id: int | None) -> Membership | None:
        return self.get("members", self._load_members).get(user_id)

    def _load_members(self) -> dict[int | None, Membership]:
        members = Membership.objects.filter(workspace_id=self.workspace_id, user__is_active=True)
        return {member.user_id: member for member in members.select_related("user")}


def _returning_connection(load: Callable[[], Value]) -> Value:
    """The thread may go on to wait for minutes, so it must not keep a connection that it took only for this."""
    borrowed = connection.connection is None
    try:
        return load()
    finally:
        if borrowed:
            connection.close()


def _read_revisions(workspace_ids: list[int]) -> list[int]:
    ids = list(set(workspace_ids))
    found = dict(
        reader.query(
            f"SELECT id, revision FROM {Workspace._meta.db_table} WHERE id IN ({marks(len(ids))})", ids
        )
    )
    return [found.get(workspace_id, -1) for workspace_id in workspace_ids]


_revision_of: Batcher[int, int] = Batcher(_read_revisions)
_snapshots: dict[int, Snapshot] = {}


def current_snapshot(workspace_id: int) -> Snapshot:
    """It asks the database each time, so a change takes effect on the very next call, in every process."""
    return snapshot_at(workspace_id, _revision_of(workspace_id))


def snapshot_at(workspace_id: int, revision: int) -> Snapshot:
    snapshot = _snapshots.get(workspace_id)
    if snapshot is None or snapshot.revision != revision:
        snapshot = _snapshots[workspace_id] = Snapshot(workspace_id, revision)
    return snapshot
