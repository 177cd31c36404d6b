from django.core.paginator import Paginator

from hive.common.jsontext import JSONObject
from tools.builtins.base import Builtin
from tools.builtins.file_access import file_name, readable_by
from tools.builtins.reading.documents import read_document
from tools.errors import CallError
from tools.kinds.base import Call
from tools.models.files import File, FileQuerySet

FILES_A_PAGE = 200


def run(call: Call) -> JSONObject:
    files, number = readable_by(call.caller), int(call.arguments.get("page", 1))
    if not call.arguments.get("name", "").strip():
        listing = Paginator(files.values("name", "size"), FILES_A_PAGE)
        position = _position(number, listing.num_pages)
        return position | {"files": list(listing.page(number))}
    file = _find(files, file_name(call.arguments["name"]))
    document = read_document(file, call.deadline)
    return {"name": file.name} | _position(number, len(document.pages)) | document.page(number)


def _position(number: int, pages: int) -> JSONObject:
    if number > pages:
        raise CallError(
            "tool_error", f"There is no page {number}. The last is {pages}.", reason="no such page"
        )
    return {"page": number, "pages": pages}


def _find(files: FileQuerySet, name: str) -> File:
    matches = files.filter(name=name) or files.filter(name__iexact=name)
    if len(matches) == 1:
        return matches[0]
    names = ", ".join(files.values_list("name", flat=True)[:20])
    advice = f"You can read: {names}." if names else "A member can upload one and attach it to the agent."
    raise CallError("tool_error", f"There is no file named {name} for you. {advice}", reason="file missing")


BUILTIN = Builtin(
    name="file_reader",
    display_name="File Reader",
    description=(
        "Reads a file that is attached to you or that you wrote: text, Markdown, JSON, CSV, PDF, DOCX or "
        "XLSX. Without a name, it lists your files. Tables come as rows, and the rest as text. A long file "
        "comes in pages: while page is less than pages, there is more."
    ),
    parameters={
        "name": {"type": "string", "description": "The file's name. Leave it out to list the files."},
        "page": {"type": "integer", "description": "Which page to return.", "default": 1, "minimum": 1},
    },
    run=run,
    timeout_seconds=60,
)
