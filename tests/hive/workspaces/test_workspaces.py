import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hive.common.allowances import Allowance
from hive.common.errors import Invalid
from hive.workspaces.changes import audit
from hive.workspaces.models import User, Workspace
from hive.workspaces.workspaces import clean_private_host
from tests.support.clients import Api


def test_an_admin_creates_renames_and_switches_workspaces(team):
    pages = team.admin.pages
    pages.post("/workspaces/new", {"name": " 研究  lab "})
    assert team.owner.user.email not in pages.get("/settings/members").text
    pages.post("/settings", {"name": f"Lab of {team.slug}"})
    pages.post("/workspaces/switch", {"workspace": team.workspace.pk})
    assert team.owner.user.email in pages.get("/settings/members").text
    assert Workspace.objects.get(name=f"Lab of {team.slug}").slug.startswith("研究-lab")
    assert (
        pages.post("/workspaces/switch", {"workspace": team.outsider.membership.workspace_id}).status_code
        == 404
    )
    assert team.member.api.post("/workspaces", json={"name": "Mine"}).status_code == 403


def test_a_workspace_with_a_taken_name_is_still_a_new_one(team):
    made = team.outsider.api.ok("POST", "/workspaces", {"name": team.slug})
    assert len(Api(team.url, made["token"]).ok("GET", "/members")["items"]) == 1


def test_a_form_acts_in_the_workspace_that_its_page_showed(team):
    pages = team.owner.pages
    pages.post("/workspaces/new", {"name": "Opened in another tab"})
    pages.post("/settings", {"name": "Renamed", "page_workspace": team.workspace.pk})
    assert team.owner.api.ok("GET", "/workspace")["name"] == "Renamed"
    foreign = {"name": "Taken", "page_workspace": team.outsider.membership.workspace_id}
    assert pages.post("/settings", foreign).status_code == 404


def test_a_token_is_shown_once_and_only_its_holder_revokes_it(team):
    made = team.viewer.api.ok("POST", "/tokens", {"name": "Script"})
    script = Api(team.url, made["token"])
    assert made["token"] not in script.get("/tokens").text + team.viewer.pages.get("/settings/tokens").text
    assert team.owner.api.delete(f"/tokens/{made['id']}").status_code == 404
    team.viewer.pages.post(f"/settings/tokens/{made['id']}/revoke")
    assert script.get("/tokens").status_code == 401


def test_the_operator_allows_a_private_host_in_one_click(team, upstream):
    team.allow()
    upstream.reply(json={})
    team.add_tool(
        name="orders", description="Orders.", kind="http", config={"method": "GET", "url": upstream.url}
    )
    click = {"host": team.run("orders")["metadata"]["blocked_host"], "next": "/tools/t/orders/test"}
    assert team.owner.pages.post("/settings/hosts/allow", click).status_code == 403
    User.objects.filter(pk=team.owner.user.pk).update(is_operator=True)
    assert team.owner.pages.post("/settings/hosts/allow", click).url == click["next"]
    assert team.run("orders")["status"] == "success"
    assert (
        team.owner.pages.post("/settings/hosts/allow", click | {"next": "//example.com"}).url == "/settings"
    )
    assert 'value="two words"' in team.owner.pages.post("/settings/hosts/allow", {"host": "two words"}).text
    team.owner.api.ok("DELETE", f"/workspace/private-hosts?host={click['host']}")
    assert team.run("orders")["error"]["code"] == "blocked_host"


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        (" DB.internal:5432\r\n", "db.internal:5432"),
        ("https://user:password@orders.internal:8443/v1?x=1", "orders.internal:8443"),
        ("10.0.0.0/24", "10.0.0.0/24"),
        ("[::1]:8080", "[::1]:8080"),
    ],
)
def test_a_private_host_is_tidied(typed, kept):
    assert clean_private_host(typed) == kept


@pytest.mark.parametrize(
    "typed",
    ["", "a b", "*.internal", "db:port", "db:99999", "10.0.0.256", "a@b", "169.254.1.0/24", "[fe80::1]:80"],
)
def test_a_bad_or_link_local_host_is_refused(typed):
    with pytest.raises(Invalid):
        clean_private_host(typed)


@given(st.text("ab019.:/[]-@% \n", max_size=16) | st.text())
def test_a_host_that_is_accepted_can_always_be_parsed(typed):
    try:
        entry = clean_private_host(typed)
    except Invalid:
        return
    assert Allowance.parse(entry) == Allowance.parse(clean_private_host(entry))


def test_the_audit_trail_keeps_a_private_note_from_other_admins(team):
    audit(team.admin.membership, "tool.changed", "diary", "confidential", private_to=team.admin.user.pk)
    assert "confidential" in team.admin.pages.get("/settings/audit").text
    assert (
        "confidential" not in team.owner.pages.get("/settings/audit").text + team.owner.api.get("/audit").text
    )
    assert team.owner.api.ok("GET", "/audit?q=confidential")["items"] == []
    assert team.owner.api.ok("GET", "/audit?q=diary")["items"][0]["actor"] == team.admin.user.email
    assert team.outsider.api.ok("GET", "/audit?q=diary")["items"] == []
    assert team.member.api.get("/audit").status_code == 403


def test_the_audit_trail_pages_both_ways(team):
    for number in range(120):
        audit(team.owner.membership, "tool.created", f"tool_{number}")

    def follow(page, direction):
        return team.owner.pages.get(
            "/settings/audit" + re.search(rf'href="([^"]+)" rel="{direction}"', page)[1]
        ).text

    def numbers(page):
        return [int(number) for number in re.findall(r"tool_(\d+)", page)]

    first = team.owner.pages.get("/settings/audit").text
    second = follow(first, "next")
    third = follow(second, "next")
    assert numbers(first + second + third) == list(range(119, -1, -1))
    assert numbers(follow(third, "prev")) == numbers(second)
    assert 'rel="prev"' not in follow(second, "prev")


@pytest.mark.parametrize("text", ["", "\0", "\ud800", "²", "a\0@example.com", "9" * 400])
def test_odd_input_is_never_a_server_error(team, text):
    User.objects.filter(pk=team.owner.user.pk).update(is_operator=True)
    api, pages, member = team.owner.api, team.owner.pages, f"/members/{team.member.membership.pk}"
    typed = text.encode(errors="replace").decode()
    fields = dict.fromkeys(
        ["q", "before", "page", "name", "host", "email", "role", "transfer_to", "cursor"], typed
    )
    replies = [
        api.post("/tokens", json={"name": text}),
        api.post("/workspaces", json={"name": text}),
        api.post("/invitations", json={"email": text}),
        api.post("/workspace/private-hosts", json={"host": text}),
        *(api.get(path, params=fields) for path in ("/audit", "/members", f"{member}/holdings")),
        *(pages.get(path, fields) for path in ("/settings/audit", "/settings/members", "/search")),
        *(
            pages.post(f"/settings{path}", fields)
            for path in ("/members", "/hosts/allow", f"{member}/remove")
        ),
    ]
    assert max(reply.status_code for reply in replies) < 500, [reply.status_code for reply in replies]
