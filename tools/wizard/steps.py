"""Moves what was typed in each step into a draft's fields, and finds the step that is not right yet."""

from copy import deepcopy
from functools import cached_property

from django.http import QueryDict

from hive.common.errors import Conflict, Invalid, Problem
from hive.common.jsontext import JSONObject
from hive.workspaces.models import Membership
from tools.definitions import POLICY_FIELDS, read_policy, read_tool, scope_of
from tools.kinds.base import KindForm, Scope
from tools.kinds.registry import kind_named
from tools.models import Draft, Tool
from tools.names import check_name
from tools.wizard.forms import BasicsForm, OutputForm, TimeoutForm
from tools.wizard.parameters import BuilderForm, SchemaForm
from tools.wizard.rules import RulesForm

STEPS = ["basics", "parameters", "endpoint", "test"]
OF_THE_KIND = ("config", "auth", "retries")
STEP_OF_FIELD = {
    **dict.fromkeys(("name", "display_name", "description", "kind", *POLICY_FIELDS), "basics"),
    "input_schema": "parameters",
    **dict.fromkeys((*OF_THE_KIND, "timeout_seconds"), "endpoint"),
    "output_schema": "test",
}
ARGUMENTS = "args"  # The prefix of Run Test's fields, which are kept beside the steps.


class Wizard:
    """It changes the draft in memory. The caller saves it."""

    def __init__(self, draft: Draft, by: Membership) -> None:
        self.draft, self.by = draft, by

    @cached_property
    def scope(self) -> Scope:
        return scope_of(self.by)

    def record(self, step: str, posted: QueryDict) -> None:
        self.absorb_others(step)
        lists = {name: values for name, values in posted.lists() if name != "csrfmiddlewaretoken"}
        arguments = {name: lists.pop(name) for name in list(lists) if name.startswith(f"{ARGUMENTS}-")}
        self.draft.typed |= {step: lists} | ({ARGUMENTS: arguments} if arguments else {})
        self.draft.touched, self.draft.problem = True, None

    def typed(self, step: str) -> QueryDict | None:
        if step not in self.draft.typed:
            return None
        data = QueryDict(mutable=True)
        for name, values in self.draft.typed[step].items():
            data.setlist(name, values)
        return data

    def forms(self, step: str) -> list[KindForm]:
        """Bound to what was typed, if that is not in the draft's fields yet."""
        data = self.typed(step)
        raw = "input_schema" in data if data else self.draft.raw_schema
        classes: dict[str, list[type[KindForm] | None]] = {
            "basics": [BasicsForm, RulesForm],
            "parameters": [SchemaForm if raw else BuilderForm],
            "endpoint": [kind_named(self.draft.fields["kind"]).form, TimeoutForm],
            "test": [OutputForm],
        }
        forms = [each(data, draft=self.draft.fields, scope=self.scope) for each in classes[step] if each]
        if step == "basics" and self.draft.tool_id:
            basics, rules = forms
            basics.fields["name"].disabled = True
            basics.fields["name"].help_text = "A name cannot change, because agents call the tool by it."
            vars(rules)["tool"] = self.draft.tool
        return forms

    def absorb(self, *steps: str) -> None:
        """Whatever is not valid stays as it was typed."""
        for step in steps:
            forms = self.forms(step) if step in self.draft.typed else []
            if forms and all([form.is_valid() for form in forms]):  # noqa: C419
                changes = {name: value for form in forms for name, value in form.definition_fields().items()}
                del self.draft.typed[step]
                self._switch_kind(changes.get("kind", self.draft.fields["kind"]))
                self.draft.fields = self.draft.fields | changes

    def absorb_others(self, step: str) -> None:
        """A step builds on what was typed in the rest, even if they were left by the browser's own buttons."""
        self.absorb(*(other for other in STEPS if other != step))

    def _switch_kind(self, kind: str) -> None:
        """Choosing the first kind again brings back what was written for it."""
        draft = self.draft
        if kind == draft.fields["kind"]:
            return
        left = {name: draft.fields.pop(name) for name in OF_THE_KIND if name in draft.fields}
        draft.shelved[draft.fields["kind"]] = [left, draft.typed.pop("endpoint", None)]
        fields, typed = draft.shelved.pop(kind, [{"auth": None, "retries": 0}, None])
        draft.fields |= fields
        if typed:
            draft.typed["endpoint"] = typed

    def preview(self, step: str) -> tuple[JSONObject, list[str]]:
        """The fields as they would be if the step were submitted now, and the errors that would stop that."""
        trial = Wizard(deepcopy(self.draft), self.by)
        trial.scope = self.scope
        trial.absorb(step)
        forms = trial.forms(step) if step in trial.draft.typed else []
        return trial.draft.fields, [
            str(text) for form in forms for texts in form.errors.values() for text in texts
        ]

    def first_fault(self, steps: list[str]) -> str | None:
        """Checks these steps, notes the first problem on the draft, and returns the step that shows it."""
        self.absorb(*STEPS)
        for step in steps:
            try:
                self._check(step)
            except Problem as problem:
                return self.note(problem, step)
        return None

    def note(self, problem: Problem, step: str) -> str:
        """Keep a problem for the step that has its first field, or else for `step`."""
        owners = (STEP_OF_FIELD.get(path.partition(".")[0]) for path in problem.fields)
        step = next(filter(None, owners), step)
        self.draft.problem = {"step": step, "message": problem.message, "fields": problem.fields}
        return step

    def _check(self, step: str) -> None:
        fields = self.draft.fields
        if step in self.draft.typed:
            raise Invalid("")  # Its forms say what is wrong.
        if step == "basics":
            check_name(fields.get("name", ""))
            if (
                not self.draft.tool_id
                and Tool.objects.live(self.by.workspace_id).filter(name=fields["name"]).exists()
            ):
                raise Conflict("", {"name": "is already taken by another tool. Choose a different one."})
            read_policy(fields)
        elif step == "endpoint":
            if "config" not in fields:
                raise Invalid("Fill in this step before you go on.")
            definition, _ = read_tool(fields, self.scope)
            # A kind may imply the parameters, and the test that follows must ask for them.
            if definition.parameters != (fields.get("input_schema") or {}).get("properties", {}):
                self.draft.fields = fields | {"input_schema": definition.input_schema}


def show_problem(forms: list[KindForm], problem: JSONObject | None) -> list[str]:
    """Put each message beside its field, and return those that have none. Without a problem, hide all errors."""
    for form in forms:
        form.full_clean()
        if not problem:
            form.errors.clear()
        vars(form).setdefault("cleaned_data", {})  # add_error expects it, even of an unbound form.
    if not problem:
        return []
    unplaced = [] if problem["fields"] or not problem["message"] else [problem["message"]]
    for path, message in problem["fields"].items():
        for form in forms:
            if name := form.field_for(path):
                form.add_error(name, message[:1].upper() + message[1:])
                break
        else:
            unplaced.append(f"{path}: {message}")
    return unplaced
