import pytest
from django.db import connection

from hive.workspaces.members import change_role
from tests.support.calls import error_code, script
from tests.support.upstream import Upstream
from tools.models import Secret

VALUE = "sk-Zq81xVt0-value"
READS_IT = "async (args, {getSecret}) => (await getSecret('TOKEN')).length"


def sends_it(url, name="send", **fields):
    config = {"method": "GET", "url": url, "headers": {"X-Token": "{{TOKEN}}"}}
    return {"name": name, "kind": "http", "config": config} | fields


def outcome(person, name="send"):
    return error_code(person.api.post(f"/tools/{name}/test"))


def grant(person, name="send"):
    return person.api.post(f"/tools/{name}/grants", json={"secret": "TOKEN"}).status_code


@pytest.fixture
def elsewhere():
    with Upstream() as running:
        yield running


def test_value_is_encrypted_and_never_comes_back(team, upstream):
    created = team.owner.api.put("/secrets/TOKEN", json={"value": f" {VALUE}\r\n"})
    team.add_tool(**sends_it(upstream.url))
    listing = team.viewer.api.get("/secrets")
    assert (created.status_code, listing.json()["items"][0]["used_by"]) == (201, ["send"])
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT value FROM {Secret._meta.db_table}")
        assert VALUE not in created.text + listing.text + str(cursor.fetchall())
    assert outcome(team.owner) is None and upstream.requests[0].headers["X-Token"] == VALUE
    assert team.outsider.api.ok("GET", "/secrets")["items"] == []


@pytest.mark.parametrize(
    ("name", "body", "field"),
    [
        ("TOKEN", {"value": "12345 "}, "value"),
        ("TOKEN", {}, "value"),
        ("TOKEN", {"value": VALUE, "shared": True}, "hosts"),
        ("TOKEN", {"value": VALUE, "hosts": ["*.example.com"]}, "hosts"),
        ("MY TOKEN", {"value": VALUE}, "name"),
    ],
)
def test_unusable_secret_is_refused_by_field(team, name, body, field):
    refused = team.owner.api.put(f"/secrets/{name}", json=body)
    assert (refused.status_code, list(refused.json()["error"]["fields"])) == (422, [field])
    assert VALUE not in refused.text


def test_secret_belongs_to_whoever_last_set_its_value(team, upstream):
    team.member.api.ok("PUT", "/secrets/TOKEN", {"value": VALUE})
    team.member.api.add_tool(**sends_it(upstream.url))
    assert team.admin.api.ok("PUT", "/secrets/TOKEN", {"hosts": []})["owner"] == team.member.user.email
    assert outcome(team.member) is None
    assert team.admin.api.ok("PUT", "/secrets/TOKEN", {"value": "another"})["owner"] == team.admin.user.email
    assert outcome(team.member) == "missing_secret"
    assert team.member.api.put("/secrets/TOKEN", json={"value": VALUE}).status_code == 403
    assert team.member.api.delete("/secrets/TOKEN").status_code == 403


def test_person_working_alone_never_meets_a_grant(team, upstream, elsewhere):
    api = team.member.api
    api.add_tool(**sends_it(upstream.url))
    api.add_tool(**script("code", READS_IT, secrets=["TOKEN"]))
    assert "is not set" in api.post("/tools/send/test").json()["error"]["message"]
    api.ok("PUT", "/secrets/TOKEN", {"value": VALUE})
    api.ok("PATCH", "/tools/send", sends_it(elsewhere.url))
    api.ok("PATCH", "/tools/code", script("code", READS_IT + " + 1", secrets=["TOKEN"]))
    api.ok("POST", "/tools/code/restore", {"version": 1})
    api.ok("POST", "/tools/code/duplicate", {"name": "copy"})
    assert [outcome(team.member, name) for name in ("send", "code", "copy")] == [None] * 3
    api.ok("DELETE", "/secrets/TOKEN")
    assert outcome(team.member) == "missing_secret"


def test_admin_who_writes_a_use_of_a_members_secret_needs_no_grant(team, upstream):
    team.member.api.ok("PUT", "/secrets/TOKEN", {"value": VALUE})
    team.admin.api.add_tool(**sends_it(upstream.url))
    agent = team.add_agent(["send"])
    assert error_code(agent.call("send")) is None
    change_role(team.admin.membership.pk, "member", by=team.owner.membership)
    assert error_code(agent.call("send")) == "missing_secret"


def test_grant_is_for_one_host_and_lasts_through_other_edits(team, upstream, elsewhere):
    team.set_secret("TOKEN", VALUE)
    team.member.api.add_tool(**sends_it(upstream.url))
    assert (outcome(team.member), grant(team.member)) == ("missing_secret", 403)
    assert (grant(team.owner), outcome(team.member)) == (204, None)
    team.member.api.ok("PATCH", "/tools/send", sends_it(f"{upstream.url}/other"))
    assert outcome(team.member) is None
    team.member.api.ok("PATCH", "/tools/send", sends_it(elsewhere.url))
    assert outcome(team.member) == "missing_secret" and not elsewhere.requests


def test_grant_to_code_is_for_one_version(team):
    team.set_secret("TOKEN", VALUE)
    team.member.api.add_tool(**script("code", READS_IT, secrets=["TOKEN"]))
    assert (grant(team.admin, "code"), outcome(team.member, "code")) == (204, None)
    agent = team.member.api.add_agent(["code"])
    team.member.api.ok("PATCH", "/tools/code", script("code", READS_IT + " + 1", secrets=["TOKEN"]))
    assert outcome(team.member, "code") == "missing_secret"
    assert agent.call("code").json()["result"] == len(VALUE)


@pytest.mark.parametrize("kind", ["http", "code"])
def test_editing_restoring_copying_or_testing_anothers_definition_grants_nothing(team, upstream, kind):
    team.set_secret("TOKEN", VALUE)
    first, second = sends_it(upstream.url), sends_it(f"{upstream.url}/v2")
    if kind == "code":
        first, second = (script("send", READS_IT + end, secrets=["TOKEN"]) for end in ("", " + 1"))
    team.member.api.add_tool(**first)
    for method, path, body in [
        ("POST", "/tools/send/test", {}),
        ("PATCH", "/tools/send", {"description": "Reworded."}),
        ("PATCH", "/tools/send", second),
        ("POST", "/tools/send/restore", {"version": 1}),
        ("POST", "/tools/send/duplicate", {"name": "copy"}),
    ]:
        team.owner.api.ok(method, path, body)
        assert outcome(team.owner) == "missing_secret"
    assert outcome(team.owner, "copy") == "missing_secret" and not upstream.requests


def test_new_tool_with_an_old_name_inherits_no_grant(team, upstream):
    team.set_secret("TOKEN", VALUE)
    team.add_tool(**sends_it(upstream.url))
    team.owner.api.ok("DELETE", "/tools/send")
    team.member.api.add_tool(**sends_it(upstream.url))
    assert outcome(team.member) == "missing_secret"


def test_secret_that_lists_hosts_goes_to_no_other_even_for_its_owner(team, upstream, elsewhere):
    team.set_secret("TOKEN", VALUE, hosts=[f" {upstream.url}/pasted "])
    team.owner.api.ok("PUT", "/variables/base", {"value": upstream.url})
    team.add_tool(**sends_it("{{vars.base}}/quote"))
    assert outcome(team.owner) is None
    team.owner.api.ok("PUT", "/variables/base", {"value": elsewhere.url})
    assert outcome(team.owner) == "missing_secret" and not elsewhere.requests


def test_shared_secret_is_for_every_members_templates_and_never_their_code(team, upstream, elsewhere):
    team.set_secret("TOKEN", VALUE, hosts=[upstream.host], shared=True)
    team.member.api.add_tool(**sends_it(upstream.url))
    team.member.api.add_tool(**sends_it(elsewhere.url, "stray"))
    team.member.api.add_tool(**script("code", READS_IT, secrets=["TOKEN"]))
    outcomes = [outcome(team.member, name) for name in ("send", "stray", "code")]
    assert outcomes == [None, "missing_secret", "missing_secret"]
    team.owner.api.ok("PUT", "/secrets/TOKEN", {"shared": False})
    assert outcome(team.member) == "missing_secret"


def test_only_admins_set_variables(team):
    assert team.member.api.put("/variables/base", json={"value": "x"}).status_code == 403
    statuses = [team.admin.api.put("/variables/base", json={"value": value}).status_code for value in "xy"]
    assert statuses == [201, 200]
    assert team.member.api.ok("GET", "/variables")["items"] == [{"name": "base", "value": "y"}]
    assert [team.admin.api.delete("/variables/base").status_code for _ in range(2)] == [204, 404]
