"""Starting, finding and finishing the wizard's drafts."""

from datetime import timedelta

from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from hive.common import jsontext
from hive.common.errors import Invalid
from hive.common.ids import new_id
from hive.common.jsontext import JSONObject
from hive.common.validation import check_fields, check_size
from hive.workspaces.changes import require_role
from hive.workspaces.models import Membership, Role
from tools.cases import save_case
from tools.definitions import POLICY_FIELDS, TOOL_SCHEMA, standard_spelling, tool_fields
from tools.differences import changed_fields
from tools.limits import MAX_DEFINITION_BYTES
from tools.models import Draft, Execution, Tool, ToolVersion
from tools.permissions import require_edit
from tools.saving import save_tool
from tools.wizard.parameters import check_parameters
from tools.wizard.steps import ARGUMENTS, OF_THE_KIND

KEPT = timedelta(days=30)
KEPT_UNTOUCHED = timedelta(days=2)


def draft_url(draft: Draft, step: str = "basics") -> str:
    return reverse("draft_step", args=[draft.id, step])


def start_draft(fields: JSONObject, *, by: Membership, arguments: JSONObject | None = None) -> str:
    """The URL of the wizard, for a new tool with any of its `fields` filled in. `arguments` fill in the test."""
    require_role(by, Role.MEMBER, "create a tool")
    check_size(fields, "definition", MAX_DEFINITION_BYTES)
    draft = Draft(touched=bool(fields), fields={"kind": "http"} | standard_spelling(fields))
    check_fields(draft.fields, TOOL_SCHEMA | {"required": []})
    if schema := draft.fields.pop("input_schema", None):
        schema = schema if "type" in schema else {"type": "object", **schema}
        try:
            check_parameters(schema)
            draft.fields["input_schema"] = schema
        except Invalid:
            draft.typed["parameters"], draft.raw_schema = {"input_schema": [jsontext.pretty(schema)]}, True
    if arguments:
        draft.typed[ARGUMENTS] = {f"{ARGUMENTS}-json": [jsontext.pretty(arguments)]}
    return draft_url(_create(draft, by))


def start_editing(tool: Tool, *, by: Membership) -> Draft:
    """The member's unfinished edit of the tool, or a new one."""
    require_edit(by, tool)
    fields = tool_fields(tool)
    unfinished = next(
        (draft for draft in unfinished_drafts(by).filter(tool=tool) if has_changes(draft)), None
    )
    return unfinished or _create(Draft(tool=tool, revision=tool.revision, base=fields, fields=fields), by)


def _create(draft: Draft, by: Membership) -> Draft:
    now = timezone.now()
    old = Q(updated_at__lt=now - KEPT) | Q(touched=False, updated_at__lt=now - KEPT_UNTOUCHED)
    Draft.objects.filter(old, member__workspace_id=by.workspace_id).delete()
    draft.id, draft.member = new_id("draft"), by
    draft.save(force_insert=True)
    return draft


def unfinished_drafts(by: Membership) -> QuerySet[Draft]:
    return Draft.objects.filter(member=by, touched=True).order_by("-updated_at")


def has_changes(draft: Draft) -> bool:
    return bool(draft.typed.keys() - {ARGUMENTS} or changed_fields(draft.base, draft.fields))


def find_draft(draft_id: str, by: Membership) -> Draft | None:
    draft = Draft.objects.filter(member=by, pk=draft_id).select_related("tool__current").first()
    if draft and draft.tool and draft.tool.deleted_at:
        # What was typed is not lost with the tool: it becomes the draft of a new one.
        draft.deleted_tool, draft.tool, draft.revision, draft.base = draft.tool, None, None, {}
    elif draft and draft.tool:
        require_edit(by, draft.tool)
    return draft


def current_test(draft: Draft) -> Execution | None:
    """The last test, unless what it ran has been edited since."""
    execution = Execution.objects.filter(pk=draft.last_test).first()
    ran = execution and ToolVersion.objects.filter(pk=execution.version_id).first()
    compared = ("kind", "config", "auth", "input_schema")
    return execution if ran and all(getattr(ran, key) == draft.fields.get(key) for key in compared) else None


def is_stale(draft: Draft) -> bool:
    return draft.tool is not None and draft.tool.revision != draft.revision


def contested_fields(draft: Draft) -> list[str]:
    """Those that the writer changed, and that someone else has since saved differently."""
    assert draft.tool
    theirs = tool_fields(draft.tool)
    both = set(changed_fields(draft.base, theirs)) & set(changed_fields(theirs, draft.fields))
    return [name for name in _own_changes(draft) if name in both]


def _own_changes(draft: Draft) -> list[str]:
    changed = changed_fields(draft.base, draft.fields)
    assert draft.tool
    # A configuration means nothing under another kind, so after a change of kind these go together.
    together = ("kind", *OF_THE_KIND)
    if set(changed) & set(together) and draft.tool.latest.kind != draft.fields["kind"]:
        return list(dict.fromkeys([*changed, *together]))
    return changed


def catch_up(draft: Draft) -> None:
    """Take in what was saved since the edit began. Where both changed a field, the draft's text stays."""
    assert draft.tool
    theirs = tool_fields(draft.tool)
    own = {name: draft.fields[name] for name in _own_changes(draft) if name in draft.fields}
    draft.fields, draft.base, draft.revision = theirs | own, theirs, draft.tool.revision


def save_draft(draft: Draft, *, by: Membership) -> Tool:
    given = draft.fields
    if draft.tool:
        changed = changed_fields(draft.base, given)
        # A change of rules alone must not pin the tool's callees afresh, which would make a version.
        rules_only = bool(changed) and set(changed) <= POLICY_FIELDS.keys()
        given = {
            name: value
            for name, value in given.items()
            if name in changed or not (rules_only or name in POLICY_FIELDS)
        }
    tool = save_tool(given, by=by, tool=draft.tool, based_on=draft.based_on, revision=draft.revision)
    for case in draft.cases:
        save_case(tool, case, by=by)
    draft.delete()
    return tool
