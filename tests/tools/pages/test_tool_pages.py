import re

from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support import eventually
from tests.support.forms import form_values, text_of
from tests.tools.pages.conftest import HTMX
from tools.models import Execution
from tools.saving import save_tool

CODE = {"kind": "javascript", "config": {"code": "() => 1"}}


def listed(person, query=""):
    return re.findall(r"row-link[^>]*>(\w+)", person.pages.get(f"/tools?{query}").text)


def run(person, name, fields=None):
    response = person.pages.post(f"/tools/t/{name}/test", fields or {}, headers=HTMX)
    if pending := re.search(r"/tools/tests/exec_\w+(?=\?status=(queued|running))", response.text):
        eventually(lambda: "Cancel<" not in person.pages.get(pending[0], headers=HTMX).text)
        return person.pages.get(pending[0], headers=HTMX)
    return response


def test_the_list_searches_and_filters(team, stock):
    team.add_tool(name="refund", namespace="shop", tags=["money"], **CODE)
    assert listed(team.viewer)[:3] == ["refund", "stock", "calculator"]
    for query in ("q=REFU", "namespace=shop", "tag=money", "kind=javascript"):
        assert listed(team.viewer, query) == ["refund"]
    assert listed(team.viewer, "source=manual&page=99") == ["refund", "stock"]
    assert "No tools match" in text_of(team.viewer.pages.get("/tools?q=zzz%00"))


def test_the_list_takes_as_many_queries_for_many_tools_as_for_one(team, stock):
    def queries():
        team.owner.pages.get("/tools")
        with CaptureQueriesContext(connection) as captured:
            team.owner.pages.get("/tools")
        return len(captured)

    few = queries()
    for number in range(55):
        save_tool({"name": f"t{number}", "endpoint": "https://api.example.com"}, by=team.owner.membership)
    assert queries() == few
    assert len(listed(team.owner)) == 50


def test_an_admin_sees_only_that_a_private_tool_exists_and_can_disable_it(team):
    team.member.api.add_tool(
        name="diary", description="Hidden text", visibility="private", tags=["hush"], **CODE
    )
    page = text_of(team.admin.pages.get("/tools"))
    assert "1 private tool" in page and "diary" not in page and "hush" not in page
    page = text_of(team.admin.pages.get("/tools/private"))
    assert f"diary {team.member.user.email}" in page and "Hidden" not in page
    for tab in ("", "/test", "/versions", "/cases", "/replay", "/rules", "/delete", "/duplicate"):
        assert team.admin.pages.get(f"/tools/t/diary{tab}").status_code == 404
    team.admin.pages.post("/tools/private", {"name": "diary"})
    assert team.member.api.ok("GET", "/tools/diary")["enabled"] is False


def test_a_bulk_action_changes_what_it_may_and_names_the_rest(team, stock):
    team.member.api.add_tool(name="mine", visibility="private", **CODE)
    fields = {"names": ["mine", "stock"], "action": "tag", "value": " new "}
    page = text_of(team.member.pages.post("/tools/bulk", fields, follow=True))
    assert "Changed 1 tool" in page and "Only the author of stock" in page
    team.member.pages.post("/tools/bulk", fields | {"action": "workspace"})
    mine = team.member.api.ok("GET", "/tools/mine")
    assert (mine["tags"], mine["visibility"]) == (["new"], "private")


def test_deleting_and_unsharing_name_the_agents_affected(team):
    team.add_tool(name="t", visibility="shared", **CODE)
    team.member.api.add_agent(["t"], name="Helpdesk")
    pages = team.owner.pages
    assert "will lose it: Helpdesk" in text_of(pages.get("/tools/t/t/delete"))
    assert "will lose the tool: Helpdesk" in text_of(pages.get("/tools/t/t/rules"))
    for action in ("delete", "workspace"):
        assert "Helpdesk" in pages.post("/tools/bulk", {"names": "t", "action": action}, headers=HTMX).text
    execution = team.run("t")
    pages.post("/tools/t/t/delete")
    assert "t" not in listed(team.owner)
    assert Execution.objects.get(pk=execution["id"]).result == 1


def test_the_rules_page_does_not_overwrite_another_save(team, stock):
    typed = form_values(team.owner.pages.get("/tools/t/stock/rules").text) | {"tags": "mine"}
    team.owner.api.ok("PATCH", "/tools/stock", {"requires_approval": True})
    response = team.owner.pages.post("/tools/t/stock/rules", typed)
    assert response.status_code == 422 and "Requires approval true false" in text_of(response)
    team.owner.pages.post("/tools/t/stock/rules", form_values(response.text) | {"requires_approval": "on"})
    tool = team.owner.api.ok("GET", "/tools/stock")
    assert (tool["tags"], tool["requires_approval"]) == (["mine"], True)


def test_a_tool_is_duplicated_switched_off_and_restored(team, stock):
    pages = team.owner.pages
    assert "already taken" in pages.post("/tools/t/stock/duplicate", {"name": "stock"}).text
    pages.post("/tools/t/stock/duplicate", {"name": "copy"})
    assert team.run("copy", {"symbol": "A"})["status"] == "success"
    pages.post("/tools/t/copy/enabled")
    assert team.run("copy", {"symbol": "A"})["error"]["code"] == "not_allowed"

    team.admin.api.ok("PATCH", "/tools/stock", {"description": "<b>Worse</b>"})
    history = pages.get("/tools/t/stock/versions").text
    assert "<del>A quote.</del><ins>&lt;b&gt;Worse" in history and team.admin.user.email in history
    pages.post("/tools/t/stock/restore", {"version": 1})
    assert [team.owner.api.ok("GET", "/tools/stock")[key] for key in ("version", "description")] == [
        3,
        "A quote.",
    ]
    assert pages.get("/tools/t/stock/versions?version=x").status_code == 404


def test_run_test_shows_the_outcome_as_text_and_without_the_secret(team, upstream):
    team.set_secret("KEY", "s3cr3t-value")
    team.add_tool(name="t", kind="http", config={"url": upstream.url, "headers": {"X-Key": "{{KEY}}"}})
    upstream.reply({"h": "<script>1</script>", "echo": "s3cr3t-value"})
    response = run(team.owner, "t")
    assert re.search(r"Succeeded \d+ ms", text_of(response)) and "X-Key: [redacted]" in response.text
    assert "<script>" not in response.text and "s3cr3t" not in response.text
    upstream.reply(body=b"\x89PNG", headers={"Content-Type": "image/png"})
    assert '<img src="data:image/png;base64,iVBORw=="' in run(team.owner, "t").text


def test_run_test_shows_the_console_the_stack_and_what_to_do_next(team):
    team.add_tool(
        name="t",
        kind="javascript",
        config={"code": "(_, {context}) => {\nconsole.log(context.a)\nthrow Error('no')}"},
    )
    page = text_of(run(team.owner, "t", {"args-context": '{"a": "from context"}'}))
    assert all(part in page for part in ("Failed", "tool_error", "Next:", "Stack", "Console from context"))
    assert run(team.owner, "t", {"args-json": "{"}).status_code == 422


def test_a_logged_call_fills_in_the_test_of_any_version(team, stock):
    execution = team.run("stock", {"symbol": "MSFT"}, context={"user_id": "u"})
    team.owner.api.ok("PATCH", "/tools/stock", CODE)
    values = form_values(
        team.owner.pages.get(f"/tools/t/stock/test?version=1&execution={execution['id']}").text
    )
    assert values["args-p-symbol"] == ["MSFT"] and '"u"' in values["args-context"][0]
    team.owner.pages.post("/tools/t/stock/test?version=1", values, headers=HTMX)
    assert Execution.objects.filter(workspace_id=team.workspace.pk).latest("id").version == 1


def test_a_test_waits_for_approval_and_only_its_runner_can_cancel_it(team):
    team.add_tool(name="t", visibility="shared", requires_approval=True, **CODE)
    response = run(team.member, "t")
    assert "Awaiting approval" in response.text
    cancel = re.search(r"/tools/tests/\w+/cancel", response.text)[0]
    assert team.admin.pages.post(cancel).status_code == 404
    assert "cancelled" in team.member.pages.post(cancel).text


def test_a_secret_s_owner_grants_it_from_the_tool_s_page(team, upstream):
    team.set_secret("KEY", "s3cr3t-value")
    team.member.api.add_tool(
        name="t", kind="http", config={"url": upstream.url, "headers": {"X-Key": "{{KEY}}"}}
    )
    refused = run(team.member, "t").text
    assert f"Ask {team.owner.user.email}" in refused and "Grant KEY" not in refused
    fields = {
        "secret": "KEY",
        "version_id": re.search(r'"version_id": (\d+)', team.owner.pages.get("/tools/t/t").text)[1],
    }
    assert team.member.pages.post("/tools/t/t/grant", fields).status_code == 403
    team.owner.pages.post("/tools/t/t/grant", fields)
    assert "Succeeded" in run(team.member, "t").text


def test_the_secrets_page_lists_users_and_never_shows_a_value(team):
    team.add_tool(name="uses_it", kind="http", config={"url": "https://api.example.com?k={{KEY}}"})
    pages = team.owner.pages
    assert "KEY Not set uses_it" in text_of(pages.get("/settings/secrets"))
    fields = {"name": " KEY ", "value": "s3cr3t-value\r\n", "shared": "on"}
    refused = pages.post("/settings/secrets/set", fields)
    assert refused.status_code == 422 and "s3cr3t" not in refused.text
    pages.post("/settings/secrets/set", fields | {"hosts": "https://api.example.com/v1"})
    assert "name is taken" in pages.post("/settings/secrets/set", fields).text
    listed = text_of(pages.get("/settings/secrets"))
    assert "KEY Shared Set" in listed and f"by {team.owner.user.email} uses_it api.example.com" in listed
    assert "s3cr3t" not in pages.get("/settings/secrets/set?name=KEY").text
    assert (
        "belongs to" in team.member.pages.post("/settings/secrets/set?name=KEY", {"value": "mine now"}).text
    )
    pages.post("/settings/secrets/KEY/delete")
    assert team.owner.api.ok("GET", "/secrets")["items"] == []


def test_admins_alone_set_variables(team):
    fields = {"name": "base", "value": "https://api.example.com"}
    assert team.member.pages.post("/settings/variables/set", fields).status_code == 403
    team.admin.pages.post("/settings/variables/set", fields)
    assert "base https://api.example.com" in text_of(team.viewer.pages.get("/settings/variables"))
    team.admin.pages.post("/settings/variables/base/delete")
    assert "No variables yet" in text_of(team.viewer.pages.get("/settings/variables"))
