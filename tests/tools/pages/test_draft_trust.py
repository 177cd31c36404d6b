"""A draft gets its writer nothing that the saved tool would not."""

import pytest
from django.urls import reverse

from hive.workspaces.members import change_role
from tests.support.calls import script
from tests.support.forms import WizardPages, text_of
from tests.tools.pages.conftest import HTMX
from tests.tools.test_secrets import READS_IT, VALUE, outcome, sends_it
from tools.models import Execution, ToolVersion


def editing(person, name="send"):
    return WizardPages(person, f"/tools/t/{name}/edit")


def tried(team, wizard):
    wizard.open(wizard.url).press("go:test").post("try/once")
    return Execution.objects.filter(workspace_id=team.workspace.pk).latest("id").error_code or None


@pytest.mark.parametrize("kind", ["http", "code"])
@pytest.mark.parametrize("meanwhile", ["changed", "restored", "deleted"])
def test_a_draft_of_anothers_text_grants_nothing_whatever_becomes_of_the_tool(
    team, upstream, kind, meanwhile
):
    team.set_secret("TOKEN", VALUE)
    harmless = {"kind": "http", "config": {"url": upstream.url}}
    team.member.api.add_tool(name="send", **harmless | {"config": {"url": f"{upstream.url}/first"}})
    if meanwhile == "restored":  # So that the owner alone wrote what runs.
        ToolVersion.objects.filter(workspace=team.workspace, name="send").update(writers=[team.owner.user.pk])
    asking = sends_it(upstream.url) if kind == "http" else script("send", READS_IT, secrets=["TOKEN"])
    team.member.api.ok("PATCH", "/tools/send", asking)
    wizard = editing(team.owner)
    change = {
        "changed": ("PATCH", "/tools/send", harmless),
        "restored": ("POST", "/tools/send/restore", {"version": 1}),
        "deleted": ("DELETE", "/tools/send"),
    }
    team.member.api.ok(*change[meanwhile])
    assert tried(team, wizard) == "missing_secret"
    if meanwhile == "deleted":
        wizard.press("save")
        assert outcome(team.owner) == "missing_secret"
    assert not upstream.requests


def test_a_draft_of_ones_own_deleted_tool_needs_no_grant(team, upstream):
    team.set_secret("TOKEN", VALUE)
    team.add_tool(**sends_it(upstream.url))
    wizard = editing(team.owner)
    team.owner.api.ok("DELETE", "/tools/send")
    assert tried(team, wizard) is None
    wizard.press("save")
    assert outcome(team.owner) is None


@pytest.mark.parametrize(
    "rule", [{"enabled": False}, {"access": {"roles": ["admin"]}}, {"access": {"condition": "false"}}]
)
def test_a_draft_runs_under_the_saved_rules_and_not_its_own(team, upstream, rule):
    team.member.api.add_tool(name="send", kind="http", config={"url": upstream.url})
    team.admin.api.ok("PATCH", "/tools/send", rule)
    wizard = editing(team.member).press("go:parameters", role="", condition="", enabled="on")
    assert (tried(team, wizard), upstream.requests) == ("not_allowed", [])
    assert "saved rules" in wizard.text


def test_an_old_draft_cannot_be_run_by_someone_who_may_no_longer_edit(team, upstream):
    team.add_tool(name="send", kind="http", config={"url": upstream.url}, visibility="shared")
    call = team.add_agent(["send"]).call("send").json()["id"]
    assert tried(team, editing(team.admin)) is None
    draft = ToolVersion.objects.get(workspace=team.workspace, number=0)
    change_role(team.admin.membership.pk, "member", by=team.owner.membership)
    posted = {"version_id": draft.pk, "calls": call}
    reply = team.admin.pages.post("/tools/t/send/replay", posted, headers=HTMX)
    assert (reply.status_code, len(upstream.requests)) == (403, 2), text_of(reply)


def test_an_admins_switch_holds_even_if_the_author_had_switched_off_first(team, upstream):
    api = team.member.api
    api.add_tool(name="send", kind="http", config={"url": upstream.url}, visibility="private", enabled=False)
    team.admin.api.ok("POST", "/private-tools/send/disable")
    assert api.patch("/tools/send", json={"enabled": True}).status_code == 403


def test_a_call_whose_log_lacks_a_secret_is_not_kept_as_a_case(team, upstream):
    team.set_secret("TOKEN", VALUE)
    team.add_tool(name="send", endpoint=upstream.url, input_schema={"properties": {"note": {}}})
    call = team.run("send", {"note": VALUE})["id"]
    reply = team.owner.pages.post(reverse("case_keep"), {"execution": call})
    assert (reply.status_code, "held a secret" in reply.text) == (409, True)
    assert team.owner.api.ok("GET", "/tools/send/cases")["items"] == []
