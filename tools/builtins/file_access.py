"""Which files a call may read and write."""

from django.db.models import Q

from hive.common.errors import Invalid
from tools.caller import Caller
from tools.errors import CallError
from tools.files import clean_name
from tools.models.files import File, FileQuerySet


def file_name(name: str) -> str:
    try:
        return clean_name(name)
    except Invalid as problem:
        raise CallError("tool_error", problem.fields["name"], reason="invalid name") from None


def written_by(caller: Caller) -> Q:
    own = Q(is_upload=False, agent_id=caller.agent_id)
    return own if caller.agent_id else own & Q(owner_id=caller.user_id)


def readable_by(caller: Caller) -> FileQuerySet:
    files = File.objects.in_workspace(caller.workspace_id)
    if caller.file_ids is None and not caller.agent_id:
        return files
    return files.filter(Q(pk__in=caller.file_ids or []) | written_by(caller))
