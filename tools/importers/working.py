"""A worker's side of an import from the page."""

import time
from collections import Counter, defaultdict
from dataclasses import asdict

from django.template.loader import render_to_string
from django.utils import timezone

from hive.common import jsontext
from hive.common.errors import Problem
from hive.common.jsontext import JSONObject
from tools.definitions import scope_of
from tools.importers.applying import apply_steps
from tools.importers.jobs import State, source_of
from tools.importers.planning import Planner, Step
from tools.importers.secrets import SecretNames
from tools.importers.sources import BlockedSource, Reader
from tools.models import Import

PROGRESS_SECONDS = 0.3
MAX_OPEN_CHANGES = 10
ACTION_ORDER = ["update", "skip", "finish", "create", "keep"]  # What needs a look comes first.


def advance(import_id: str) -> None:
    rows = Import.objects.filter(pk=import_id)
    if not rows.filter(claimed=False, state__in=[State.READING, State.SAVING]).update(claimed=True):
        return  # The message was delivered twice.
    job = rows.select_related("member__workspace", "member__user").get()
    ending: JSONObject = {
        "state": State.FAILED,
        "report": {"message": "Hive itself failed. Its log has the cause."},
    }
    try:
        ending = _read(job) if job.state == State.READING else _save(job)
    except Problem as problem:
        host = problem.host if isinstance(problem, BlockedSource) else ""
        ending["report"] = {"message": problem.message, "fields": problem.fields, "blocked_host": host}
    finally:
        rows.update(**ending, updated_at=timezone.now())


class _Progress:
    def __init__(self, job: Import) -> None:
        self._rows = Import.objects.filter(pk=job.pk)
        self._reported_at = 0.0

    def __call__(self, done: int, total: int) -> None:
        if time.monotonic() - self._reported_at >= PROGRESS_SECONDS:
            self._reported_at = time.monotonic()
            self._rows.update(done=done, total=total, updated_at=timezone.now())


def _read(job: Import) -> JSONObject:
    progress = _Progress(job)
    # Checking the tools takes most of the time, so only that moves the bar.
    reader = Reader(source_of(job), job.member, lambda done, total: progress(0, total))
    found = reader.read()
    planner, scope = Planner(found, job.member), scope_of(job.member)
    steps = planner.steps()
    hosts = defaultdict(set)
    for done, step in enumerate(steps):
        progress(done, len(steps))
        planner.review(step, scope)
        for name, host in step.secrets:
            hosts[name].add(host)
    values, hints = reader.secrets.values, reader.secrets.hints
    secrets = [
        {"name": name, "hosts": sorted(hosts[name]), "found": name in values, "stored": name in scope.secrets}
        for name in sorted(hosts)
    ]
    plan = {
        "title": found.title,
        "source": found.source,
        "steps": [vars(step) | {"changes": []} for step in steps],
        "values": values,
        "hints": hints,
        "choices": reader.secrets.choices,
    }
    report = _preview(steps) | {"title": found.title, "secrets": secrets}
    return {"state": State.READY, "report": report, "plan": jsontext.dumps(plan)}


def _preview(steps: list[Step]) -> JSONObject:
    rows = []
    for number, step in sorted(enumerate(steps), key=lambda entry: ACTION_ORDER.index(entry[1].action)):
        summary = step.fields.get("display_name") or step.fields.get("description")
        rows.append((number, step, "" if summary == step.label else summary))
    counts = Counter(step.action for step in steps)
    context = {"rows": rows, "open_changes": counts["update"] <= MAX_OPEN_CHANGES}
    return {
        "size": len(rows),
        "counts": counts,
        "rows_html": render_to_string("tools/imports/rows.html", context),
    }


def _save(job: Import) -> JSONObject:
    plan, chosen = jsontext.loads(job.plan), set(job.report["chosen"])
    steps = [Step(**step) for number, step in enumerate(plan["steps"]) if number in chosen]
    taken = SecretNames(job.member).taken_since(plan["choices"])
    for step in steps:
        if name := next((name for name, _ in step.secrets if name in taken), None):
            step.skip(f"Since the preview, the secret {name} has been put to another use. Import this again.")
    outcome = apply_steps(steps, plan["source"], plan["values"], _Progress(job), by=job.member)
    report = asdict(outcome) | {"title": plan["title"], "hints": plan["hints"]}
    return {"state": State.DONE, "report": report, "source": "", "plan": ""}
