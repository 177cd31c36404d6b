"""Changes that are worked out first and written afterwards, in bulk.

Calls wait while a transaction holds SQLite's one write lock, so checks that take time belong before it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from typing import TypeVar

from django.db import transaction
from django.db.models import ForeignKey, Model

from hive.workspaces.changes import audit_event, changing, revision_of
from hive.workspaces.models import Membership

Row = TypeVar("Row", bound=Model)
Plan = TypeVar("Plan")

TRIES_WITHOUT_LOCK = 3


class Batch:
    """Until it is written, a new row has a negative id, by which other rows may refer to it."""

    def __init__(self, by: Membership) -> None:
        self.by = by
        self._provisional: dict[int, Model] = {}
        self._new: dict[type[Model], list[Model]] = defaultdict(list)
        self._changed: dict[type[Model], dict[object, Model]] = defaultdict(dict)
        self._deleted: dict[type[Model], list[object]] = defaultdict(list)

    @property
    def is_empty(self) -> bool:
        return not (self._new or self._changed or self._deleted)

    def save(self, row: Row) -> Row:
        """The row is written as it stands in the end. A new one that brings its own id is saved only once."""
        if not row._state.adding:
            self._changed[type(row)][row.pk] = row
        elif row.pk not in self._provisional:
            if row.pk is None:
                row.pk = -1 - len(self._provisional)
                self._provisional[row.pk] = row
            self._new[type(row)].append(row)
        return row

    def delete(self, row: Model) -> None:
        self._deleted[type(row)].append(row.pk)

    def audit(self, action: str, target: str, note: str = "", *, private_to: int | None = None) -> None:
        self.save(audit_event(self.by, action, target, note, private_to))

    def write(self) -> None:
        """Call it in a transaction, at whose end the database checks the references."""
        for model, ids in self._deleted.items():
            model._default_manager.filter(pk__in=ids).delete()
        for model, rows in self._new.items():
            for row in self._link(model, rows):
                self._changed[model][id(row)] = row
            for row in rows:
                if row.pk in self._provisional:
                    row.pk = None
            model._default_manager.bulk_create(rows)
        for model, changed in self._changed.items():
            self._link(model, rows := list(changed.values()))
            _update(model, rows)

    def _link(self, model: type[Model], rows: list[Model]) -> list[Model]:
        """Put in the real ids that are known. Returns the rows that still refer to an unwritten one."""
        waiting = []
        for field in [field for field in model._meta.fields if isinstance(field, ForeignKey)]:
            for row in rows:
                if other := self._provisional.get(getattr(row, field.attname)):
                    vars(row)[field.attname] = other.pk
                    waiting += [row] * other._state.adding
        return waiting


def _update(model: type[Model], rows: list[Model]) -> None:
    """As an upsert, which is many times quicker than `bulk_update`. It would stamp the rows as new, so it gets copies."""
    fields = model._meta.fields
    names = [
        field.name for field in fields if not (field.primary_key or getattr(field, "auto_now_add", False))
    ]
    model._default_manager.bulk_create(
        map(copy, rows), update_conflicts=True, unique_fields=["pk"], update_fields=names
    )


@contextmanager
def planned(by: Membership, plan: Callable[[Batch], Plan]) -> Iterator[Plan]:
    """Have `plan` fill a batch, write that, and run the block in the same transaction.

    A plan counts only if nobody changed the workspace while it was made, so its checks cannot race.
    Otherwise it is made again, in the end under the lock. It must do nothing but read and fill the batch.
    """
    for _ in range(TRIES_WITHOUT_LOCK):
        seen, batch = revision_of(by.workspace_id), Batch(by)
        try:
            result = plan(batch)
        except Exception:
            if revision_of(by.workspace_id) == seen:
                raise
            continue
        with changing(by.workspace_id):
            if revision_of(by.workspace_id) == seen + 1:
                batch.write()
                yield result
                return
            transaction.set_rollback(True)
    with changing(by.workspace_id):
        result = plan(batch := Batch(by))
        batch.write()
        yield result
