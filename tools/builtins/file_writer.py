import re
from pathlib import PurePosixPath

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import Count, Sum
from django.urls import reverse

from hive.common.jsontext import JSONObject
from tools.builtins.base import Builtin
from tools.builtins.file_access import file_name, written_by
from tools.caller import Caller
from tools.errors import CallError
from tools.kinds.base import Call, Hints
from tools.limits import MB
from tools.models import File

MAX_FILES = 1000  # For each agent, as is the next.
MAX_TOTAL_BYTES = 100 * MB
NOT_TEXT = {".pdf", ".doc", ".docx", ".xls", ".xlsx", ".ppt", ".pptx", ".zip", ".png", ".jpg", ".jpeg"}
# The start of a cell that a spreadsheet would run, whichever separator it assumes.
FORMULA = re.compile(r"""(?:^|(?<=[,;\t\r]))("? *)(?=[=@]|[+-][^,;\t\r\n]{0,200}?[\w'][(|!])""", re.MULTILINE)


def run(call: Call) -> JSONObject:
    name, text = file_name(call.arguments["name"]), call.arguments["content"]
    suffix = PurePosixPath(name).suffix.lower()
    if suffix in NOT_TEXT:
        message = f"File Writer writes text, which {suffix} is not. Use .md, .txt, .csv or .json."
        raise CallError("tool_error", message, reason="not text")
    formulas = 0
    if suffix in (".csv", ".tsv"):
        text, formulas = FORMULA.subn(r"\1'", text)
    content = text.encode(errors="replace")
    try:
        replaced = _store(name, content, call.caller)
    except IntegrityError:  # The name is someone else's, or another call of this agent has just taken it.
        if not File.objects.filter(written_by(call.caller), workspace_id=call.caller.workspace_id, name=name):
            message = f"{name} is someone else's file, and stays as it is. Choose another name."
            raise CallError("tool_error", message, reason="name taken") from None
        replaced = _store(name, content, call.caller)
    url = settings.HIVE_URL + reverse("file_download", args=[name])
    result = {"name": name, "size": len(content), "replaced": replaced, "url": url}
    note = f"An apostrophe was put before {formulas} cell(s) that a spreadsheet would run as a formula."
    return result | ({"note": note} if formulas else {})


@transaction.atomic
def _store(name: str, content: bytes, caller: Caller) -> bool:
    own = File.objects.in_workspace(caller.workspace_id).filter(written_by(caller))
    others = own.exclude(name=name).aggregate(files=Count("pk"), size=Sum("size", default=0))
    if others["files"] >= MAX_FILES or others["size"] + len(content) > MAX_TOTAL_BYTES:
        raise CallError(
            "too_large",
            f"An agent may keep {MAX_FILES:,} files and {MAX_TOTAL_BYTES // MB} MB. Write over one of yours, "
            "or ask a member to delete some under Settings, Files.",
        )
    kept = own.select_for_update().filter(name=name).first()
    file = kept or File(
        workspace_id=caller.workspace_id,
        name=name,
        owner_id=caller.user_id,
        is_upload=False,
        agent_id=caller.agent_id,
    )
    file.agent_name = caller.agent_name
    file.fill(content)
    file.is_database = False
    file.save()
    return kept is not None


BUILTIN = Builtin(
    name="file_writer",
    display_name="File Writer",
    description=(
        "Saves text as a file that the team can download, and returns its link. Writing a name again "
        "replaces what you wrote before. It never changes a file that someone else uploaded or wrote."
    ),
    parameters={
        "name": {"type": "string", "description": "With an extension and no folder, such as report.md."},
        "content": {"type": "string", "description": "The whole text of the file."},
    },
    required=["name", "content"],
    hints=Hints(),
    run=run,
)
