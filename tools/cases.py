"""A tool's saved test cases."""

from copy import copy

from hive.common import jsontext
from hive.common.errors import Conflict, Invalid, NotFound
from hive.common.ids import first_free
from hive.common.jsontext import JSONObject
from hive.common.validation import check_fields, check_size, object_schema, storable, text_schema
from hive.workspaces.batches import Batch, planned
from hive.workspaces.changes import audit, changing
from hive.workspaces.models import Membership
from tools.execution.redaction import MARK
from tools.limits import MAX_ARGUMENT_BYTES, MAX_CALL_SECONDS, MAX_STATE_BYTES
from tools.models import Case, Execution, Tool
from tools.permissions import private_to, require_edit

MAX_CASES = 100
# Any other failure says nothing about the tool, so it passes only a case that names it.
OWN_FAILURES = ("invalid_arguments", "upstream_error", "tool_error")
EXPECTABLE_FAILURES = (*OWN_FAILURES, "not_allowed", "invalid_output", "too_large", "timeout")
DEFAULTS: JSONObject = {
    "arguments": {},
    "context": {},
    "should_succeed": True,
    "error_code": "",
    "checks": [],
    "max_latency_ms": None,
}
CASE_SCHEMA = object_schema(
    {
        "name": text_schema(100, required=True),
        "arguments": {"type": "object"},
        "context": {"type": "object"},
        "should_succeed": {"type": "boolean"},
        "error_code": {"enum": ["", *EXPECTABLE_FAILURES]},
        "checks": {"type": "array", "items": text_schema(1000, required=True), "maxItems": 20},
        "max_latency_ms": {"type": ["integer", "null"], "minimum": 1, "maximum": MAX_CALL_SECONDS * 1000},
    },
    "name",
)


def case_fields(case: Case) -> JSONObject:
    """What `save_case` takes to make this case again."""
    return {name: getattr(case, name) for name in CASE_SCHEMA["properties"]}


def read_case(given: JSONObject) -> JSONObject:
    import jmespath

    check_fields(given, CASE_SCHEMA)
    fields = {"name": ""} | DEFAULTS | given | {"name": given["name"].strip()}
    if not fields["name"]:
        raise Invalid.field("name", "must not be empty.")
    check_size(fields["arguments"], "arguments", MAX_ARGUMENT_BYTES)
    check_size(fields["context"], "context", MAX_STATE_BYTES)
    if fields["should_succeed"] and fields["error_code"]:
        raise Invalid.field("error_code", "is only for a case that should fail.")
    if fields["checks"] and not fields["should_succeed"]:
        raise Invalid.field("checks", "look at the result, and a call that fails has none.")
    for expression in fields["checks"]:
        try:
            jmespath.compile(expression)
        except (ValueError, RecursionError):
            advice = (
                "Put a number in backticks and text in single quotes, as in price > `0` && symbol == 'AAPL'."
            )
            raise Invalid.field("checks", f"{expression[:100]} is not valid JMESPath. {advice}") from None
    return fields


def find_case(tool: Tool, case_id: int) -> Case:
    case = tool.cases.filter(pk=case_id).first()
    if case is None:
        raise NotFound(f"{tool.name} has no such case. It may have been deleted.")
    return case


def save_case(tool: Tool, given: JSONObject, *, by: Membership, case: Case | None = None) -> Case:
    """Add a case, or replace the fields of `case` that `given` names."""
    with planned(by, lambda batch: _stage_case(batch, tool, given, case, _names_of(tool))) as saved:
        return saved


def stage_cases(batch: Batch, tool: Tool, given: list[JSONObject]) -> None:
    """Add these cases, or replace those of the same names."""
    wanted = {fields["name"]: fields for fields in map(read_case, given)}
    if len(wanted) < len(given):
        raise Invalid.field("cases", "two of them have the same name.")
    kept = {case.name: case for case in tool.cases.all()}
    names = {name: case.pk for name, case in kept.items()}
    for name, fields in wanted.items():
        if name not in kept or not jsontext.same(case_fields(kept[name]), fields):
            names[name] = _stage_case(batch, tool, fields, kept.get(name), names).pk


def _names_of(tool: Tool) -> dict[str, int]:
    return dict(tool.cases.values_list("name", "pk"))


def _stage_case(batch: Batch, tool: Tool, given: JSONObject, old: Case | None, names: dict[str, int]) -> Case:
    """`names` has the id of each of the tool's cases."""
    require_edit(batch.by, tool)
    fields = read_case((case_fields(old) if old else {}) | given)
    others = [name for name, pk in names.items() if old is None or pk != old.pk]
    if fields["name"] in others:
        raise Conflict(f"{tool.name} already has a case of that name.", {"name": "is already taken."})
    if len(others) >= MAX_CASES:
        raise Invalid(f"A tool may have at most {MAX_CASES} cases. Delete one first.")
    case = copy(old) if old else Case(tool=tool)
    vars(case).update(fields, last_run=None)
    batch.audit("case.changed" if old else "case.created", tool.name, case.name, private_to=private_to(tool))
    return batch.save(case)


def delete_case(case: Case, *, by: Membership) -> None:
    require_edit(by, case.tool)
    with changing(by.workspace_id):
        case.delete()
        audit(by, "case.deleted", case.tool.name, case.name, private_to=private_to(case.tool))


def case_from(execution: Execution, taken: list[str]) -> JSONObject:
    """A case that expects the call to end as it did, under a name that is not `taken`."""
    if not execution.ended or not isinstance(execution.arguments, dict):
        raise Conflict("Only a call that has ended, and whose arguments were logged, can be kept as a case.")
    if MARK in jsontext.dumps([execution.arguments, execution.context]):
        raise Conflict(f"That call held a secret, so as a case it would send {MARK}. Write the case by hand.")
    values = (
        value if isinstance(value, str) and value else jsontext.dumps(value)
        for value in execution.arguments.values()
    )
    name = " ".join(storable(", ".join(values)[:60]).split()) or "No arguments"
    expected = execution.error_code if execution.error_code in EXPECTABLE_FAILURES else ""
    return {
        "name": first_free(name, taken, "{} ({})"),
        "arguments": execution.arguments,
        "context": execution.context or {},
        "should_succeed": not expected,
        "error_code": expected,
    }


def keep_case(tool: Tool, execution: Execution, *, by: Membership) -> Case:
    return save_case(tool, case_from(execution, list(tool.cases.values_list("name", flat=True))), by=by)
