"""Which calls someone asks for. The page, its export and the API take the same filters."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, Literal

from django.db.models import Q, TextField
from django.db.models.functions import Cast
from django.db.models.lookups import IContains, Regex
from django.utils import timezone
from ninja import Field, Schema
from pydantic import AfterValidator, BeforeValidator, ValidationError

from hive.common import jsontext
from hive.common.errors import Invalid
from hive.common.ids import first_id_at
from hive.common.validation import join_problems, storable
from hive.workspaces.models import Membership
from monitoring.directory import Directory
from monitoring.figures.windows import Window, WindowName
from tools.models import Source, Status

Text = Annotated[str, Field(max_length=200), AfterValidator(lambda text: storable(text.strip()))]


def _with_plus(given: object) -> object:
    """The + of a time zone arrives as a space unless the caller encodes it."""
    return re.sub(r"(:\d\d(?:\.\d+)?) (\d\d:?\d\d)$", r"\1+\2", given) if isinstance(given, str) else given


Moment = Annotated[datetime, BeforeValidator(_with_plus)]


class Filters(Schema):
    tool: Text = Field("", description="A tool's name.")
    version: int | None = Field(None, ge=0, lt=2**31)
    agent: Text = Field("", description="An agent's id.")
    status: Literal["", "queued", "awaiting_approval", "running", "success", "error", "ended"] = ""
    error: Text = Field("", description="An error's code.")
    reason: Text = Field("", description="An error's reason, as /stats gives it.")
    parameter: Text = Field(
        "", description="A parameter that was refused. `*` stands for any item of an array."
    )
    source: Literal["", "test", "api", "mcp", "chat", "agents"] = Field(
        "", description="`agents` is all but `test`."
    )
    conversation: Text = ""
    window: Literal["", WindowName] = ""
    since: Moment | None = None
    until: Moment | None = Field(None, description="Calls made at this very moment are left out.")
    min_latency_ms: int | None = Field(None, ge=0, lt=2**31)
    q: Text = Field("", description="Text in the arguments, the result or the error of an ended call.")

    @classmethod
    def read(cls, query: Mapping[str, Any]) -> "Filters":
        try:
            return cls(**{name: query[name] for name in cls.model_fields if query.get(name)})
        except ValidationError as error:
            problems = {str(item["loc"][0]): f"{item['msg']}." for item in error.errors()}
            raise Invalid(join_problems(problems), problems) from None


def aware(moment: datetime) -> datetime:
    """A time without a zone is the viewer's, which for the API is UTC."""
    return moment if moment.tzinfo else moment.replace(tzinfo=timezone.get_current_timezone())


def conditions(filters: Filters, member: Membership, directory: Directory | None = None) -> tuple[Q, Q]:
    """What the narrowest index can find, and what must then be checked row by row."""
    workspace, wanted = Q(workspace_id=member.workspace_id), _wanted(filters, member, directory)
    for names, within in (
        (["conversation"], workspace & Q(conversation_id__gt="")),
        (["pending"], workspace),
        (["tool", "failed"], Q()),
        (["test"], workspace),
        (["failed"], workspace),
        (["tool"], Q()),
        (["agent"], Q()),
        ([], workspace),
    ):
        if all(name in wanted for name in names):
            indexed = Q(within, _time_range(filters), *(wanted.pop(name) for name in names))
            break
    return indexed, Q(*wanted.values())


def _wanted(filters: Filters, member: Membership, directory: Directory | None) -> dict[str, Q]:
    wanted = {
        name: Q(**{column: value})
        for name, column in (
            ("version", "version"),
            ("agent", "agent_id"),
            ("error", "error_code"),
            ("reason", "error_reason"),
            ("conversation", "conversation_id"),
            ("min_latency_ms", "latency_ms__gte"),
        )
        if (value := getattr(filters, name)) not in ("", None)
    }
    if filters.tool:
        wanted |= _tool(filters.tool, directory or Directory(member))
    if filters.status == Status.ERROR or filters.error or filters.reason or filters.parameter:
        wanted["failed"] = Q(status=Status.ERROR)
    if filters.status == "ended":
        wanted["status"] = Q(finished_at__isnull=False)
    elif filters.status == Status.SUCCESS:
        wanted["status"] = Q(status=Status.SUCCESS)
    elif filters.status not in ("", Status.ERROR):
        wanted["pending"] = Q(status=filters.status, finished_at=None)
    if filters.source:
        source = ~Q(source=Source.TEST) if filters.source == "agents" else Q(source=filters.source)
        wanted["test" if filters.source == Source.TEST else "source"] = source
    if filters.parameter:
        path = re.escape(jsontext.dumps(filters.parameter)).replace(r"\.\*", r"\.(\d+|\*)")
        wanted["parameter"] = Q(Regex(_text("error_fields"), f"[{{,]{path}:"), error_code="invalid_arguments")
    if filters.q:
        wanted["q"] = _containing(filters.q)
    return wanted


def _tool(key: str, directory: Directory) -> dict[str, Q]:
    entry = directory.find(key)
    if entry is None:
        return {"tool": Q(tool_id=0), "name": Q(tool_name=key)}
    if entry.id > 0:
        return {"tool": Q(tool_id=entry.id)}
    return {"tool": Q(tool_id=0), "drafts": Q(source=Source.TEST) if entry.id else ~Q(source=Source.TEST)}


def _time_range(filters: Filters) -> Q:
    starts = [filters.since, Window.named(filters.window).began if filters.window else None]
    within = Q(*(Q(id__gte=first_id_at("exec", aware(start))) for start in starts if start))
    return within & Q(id__lt=first_id_at("exec", aware(filters.until))) if filters.until else within


def _text(column: str) -> Cast:
    return Cast(column, TextField())


def _containing(text: str) -> Q:
    """Only ended calls: until then the arguments are not redacted, and a match would give a secret away."""
    found = Q(error_message__icontains=text)
    for spelling in {text, jsontext.dumps(text)[1:-1]}:
        for column in ("arguments", "result"):
            found |= Q(IContains(_text(column), spelling))
    return Q(finished_at__isnull=False) & found
