"""Uploading, finding and deleting a workspace's files."""

import re
import unicodedata

from hive.common.errors import Forbidden, Invalid, NotFound, TooLarge
from hive.workspaces.changes import audit, changing, require_role
from hive.workspaces.models import Membership, Role
from tools.limits import MAX_UPLOAD_BYTES, MB
from tools.models import File

MAX_NAME_LENGTH = 255
# Separators, control characters, and the marks that make a name display as another.
UNSAFE_IN_NAME = re.compile(r"[/\\\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def clean_name(name: str) -> str:
    name = unicodedata.normalize("NFC", name.strip())  # macOS spells an accent as a second character.
    if not name.strip(".") or len(name) > MAX_NAME_LENGTH or UNSAFE_IN_NAME.search(name):
        message = f"A file's name has 1 to {MAX_NAME_LENGTH} characters, and no slash or line break."
        raise Invalid.field("name", message)
    return name


def check_upload_size(size: int) -> None:
    if size > MAX_UPLOAD_BYTES:
        raise TooLarge(f"The file is larger than the limit of {MAX_UPLOAD_BYTES // MB} MB. Split it.")


def find_file(name: str, *, by: Membership) -> File:
    file = File.objects.in_workspace(by.workspace_id).filter(name=clean_name(name)).first()
    if file is None:
        raise NotFound(f"There is no file named {name}.")
    return file


def upload_file(name: str, content: bytes, *, by: Membership) -> tuple[File, bool]:
    """The file, and whether it is new. A replaced file stays attached to its agents."""
    require_role(by, Role.MEMBER, "upload a file")
    name = clean_name(name)
    check_upload_size(len(content))
    with changing(by.workspace_id):
        file = File.objects.in_workspace(by.workspace_id).filter(name=name).first()
        created = file is None
        if file is None:
            file = File(workspace_id=by.workspace_id, name=name, owner=by.user)
        else:
            _require_owner(file, by, "replace it. Upload yours under another name")
        file.is_upload, file.agent_id, file.agent_name = True, "", ""
        file.fill(content)
        file.save()
        audit(by, "file.uploaded" if created else "file.replaced", name)
    return file, created


def delete_file(name: str, *, by: Membership) -> None:
    require_role(by, Role.MEMBER, "delete a file")
    with changing(by.workspace_id):
        file = find_file(name, by=by)
        _require_owner(file, by, "delete it")
        file.delete()
        audit(by, "file.deleted", file.name)


def _require_owner(file: File, by: Membership, to: str) -> None:
    if not file.changeable_by(by):
        raise Forbidden(f"{file.name} belongs to {file.owner.email}. Only they or an admin may {to}.")
