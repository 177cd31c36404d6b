"""Imports from the page, which a worker reads and saves while the page shows progress."""

from collections.abc import Collection
from dataclasses import asdict
from datetime import timedelta

from django.utils import timezone
from kombu.exceptions import OperationalError

from hive.common import jsontext
from hive.common.errors import Conflict, Invalid, NotFound
from hive.common.ids import new_id
from hive.common.jsontext import JSONObject
from hive.common.validation import storable
from hive.workspaces.changes import require_role
from hive.workspaces.models import Membership, Role
from tools.importers.found import Source
from tools.models import Import

KEPT = timedelta(days=1)
State = Import.State


def start_import(source: Source, *, file_name: str = "", by: Membership) -> Import:
    require_role(by, Role.MEMBER, "import tools")
    job = Import.objects.create(
        id=new_id("import"),
        member=by,
        file_name=storable(file_name)[:200],
        source=jsontext.dumps(asdict(source)),
    )
    _queue(job)
    return job


def find_import(import_id: str, by: Membership) -> Import:
    job = Import.objects.filter(member=by, pk=import_id).defer("source", "plan").first()
    if job is None:
        raise NotFound("This import is no longer kept. Start it again from Tools → Import.")
    return job


def source_of(job: Import) -> Source:
    return Source(**jsontext.loads(job.source)) if job.source else Source("")


def accept_import(job: Import, chosen: Collection[int], *, by: Membership) -> None:
    """Save the steps of the preview that have these numbers."""
    require_role(by, Role.MEMBER, "import tools")
    if not chosen:
        raise Invalid("Tick at least one tool to import.")
    saving = {
        "state": State.SAVING,
        "claimed": False,
        "done": 0,
        "total": len(chosen),
        "updated_at": timezone.now(),
    }
    if not Import.objects.filter(pk=job.pk, state=State.READY).update(
        **saving, report={"chosen": sorted(chosen)}
    ):
        raise Conflict("This import has already been started.")
    _queue(job)


def definition_in(job: Import, number: int) -> JSONObject:
    steps = jsontext.loads(job.plan)["steps"] if job.plan else []
    if not 0 <= number < len(steps) or steps[number]["action"] != "finish":
        raise NotFound("This import no longer holds that definition. Paste it again.")
    return steps[number]["fields"]


def prune_imports() -> None:
    Import.objects.filter(updated_at__lt=timezone.now() - KEPT).delete()


def _queue(job: Import) -> None:
    from tools.tasks import advance_import

    try:
        advance_import.delay(job.pk)
    except OperationalError:
        message = "Hive cannot reach its workers just now. Try again in a moment."
        Import.objects.filter(pk=job.pk).update(state=State.FAILED, report={"message": message})
