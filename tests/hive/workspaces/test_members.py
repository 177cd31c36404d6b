from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from hive.workspaces.accounts import enrol
from hive.workspaces.models import Invitation, Membership
from hive.workspaces.tasks import forget_expired
from tests.support.people import NEW_PASSWORD, is_signed_in, visitor

pytestmark = pytest.mark.usefixtures("quick_passwords")


def path(person):
    return f"/members/{person.membership.pk}"


def invite(team, by=None, **fields):
    return (by or team.admin).api.post(
        "/invitations", json={"email": f"new-{team.slug}@example.com"} | fields
    )


def test_an_invitation_makes_an_account_once(team):
    link, client = (
        invite(team, email=f" New-{team.slug}@example.com\n", role="viewer").json()["link"],
        visitor(),
    )
    assert client.post(link, NEW_PASSWORD).url == "/"
    assert is_signed_in(client)
    joined = team.owner.api.ok("GET", "/members")["items"][-1]
    assert (joined["email"], joined["role"], joined["verified"]) == (
        f"new-{team.slug}@example.com",
        "viewer",
        False,
    )
    assert visitor().post(link, NEW_PASSWORD).status_code == 404


def test_an_invitation_never_opens_an_account_that_exists(team):
    link, client = invite(team, email=team.outsider.user.email).json()["link"], visitor()
    assert client.post(link, NEW_PASSWORD).status_code == 409
    assert not is_signed_in(client)
    assert team.viewer.pages.post(link).status_code == 403
    team.outsider.pages.post(link)
    assert team.admin.user.email in team.outsider.pages.get("/settings/members").text


@pytest.mark.parametrize("end", ["withdrawn", "replaced", "expired", "sender demoted", "sender removed"])
def test_an_invitation_can_end(team, end):
    sent = invite(team).json()
    assert visitor().get(sent["link"]).status_code == 200
    {
        "withdrawn": lambda: team.owner.api.ok("DELETE", f"/invitations/{sent['id']}"),
        "replaced": lambda: invite(team),
        "expired": lambda: Invitation.objects.filter(pk=sent["id"]).update(expires_at=timezone.now()),
        "sender demoted": lambda: team.owner.api.ok("PATCH", path(team.admin), {"role": "member"}),
        "sender removed": lambda: team.owner.api.ok("DELETE", path(team.admin)),
    }[end]()
    assert visitor().get(sent["link"]).status_code == 404


def test_an_invitation_is_mailed_when_hive_can(team, outbox):
    page = team.admin.pages.post("/settings/members", {"email": "new@example.com", "role": "member"})
    assert "Invitation mailed" in page.text
    assert outbox[0].to == ["new@example.com"]
    assert "/join/invite_" in outbox[0].body


def test_nobody_gives_or_takes_a_role_above_their_own(team):
    assert invite(team, role="owner").status_code == 403
    assert invite(team, team.member).status_code == 403
    assert team.admin.api.patch(path(team.admin), json={"role": "owner"}).status_code == 403
    assert team.admin.api.delete(path(team.owner)).status_code == 403
    assert team.member.api.delete(path(team.viewer)).status_code == 403
    assert team.member.api.patch(path(team.member), json={"vouched_for": True}).status_code == 403
    assert team.outsider.api.delete(path(team.viewer)).status_code == 404


def test_the_last_owner_stays(team):
    assert team.owner.api.delete(path(team.owner)).status_code == 409
    assert team.owner.api.patch(path(team.owner), json={"role": "admin"}).status_code == 409


def test_of_two_owners_who_leave_at_once_one_stays(team):
    team.owner.api.ok("PATCH", path(team.admin), {"role": "owner"})
    clients = [(person.api, path(person)) for person in (team.owner, team.admin)]
    with ThreadPoolExecutor() as pool:
        statuses = pool.map(lambda pair: pair[0].delete(pair[1]).status_code, clients)
    assert sorted(statuses) == [204, 409]


def test_a_change_of_role_binds_the_next_call_of_tokens_and_keys(team):
    agent = team.member.api.add_agent(["calculator"])
    assert agent.call("calculator", {"expression": "1"}).json()["status"] == "success"
    team.admin.api.ok("PATCH", path(team.member), {"role": "viewer"})
    assert team.member.api.post("/agents", json={"name": "Another"}).status_code == 403
    assert agent.call("calculator", {"expression": "1"}).status_code in (403, 404)
    team.admin.api.ok("DELETE", path(team.member))
    assert team.member.api.get("/tools").status_code == 401
    assert agent.call("calculator", {"expression": "1"}).status_code == 401
    assert "You are in no workspace" in team.member.pages.get("/settings").text


def test_a_viewer_may_leave(team):
    team.viewer.pages.post(f"/settings{path(team.viewer)}/remove")
    assert not Membership.objects.filter(pk=team.viewer.membership.pk).exists()


def test_vouching_verifies_an_address(team):
    team.admin.pages.post(f"/settings{path(team.member)}/vouch", {"vouched": "yes"})
    assert team.member.api.ok("GET", "/workspace")["member"]["verified"]
    assert not team.admin.api.ok("PATCH", path(team.member), {"vouched_for": False})["verified"]


@pytest.mark.parametrize("page", ["/settings/members", "/settings/audit", "/settings/tokens"])
def test_lists_take_the_same_queries_however_long(team, page):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert team.owner.pages.get(page).status_code == 200
        return len(captured)

    queries()
    before = queries()
    for number in range(5):
        enrol(f"{number}-{team.slug}@example.com", workspace=team.slug, role="member")
        invite(team, team.owner, email=f"{number}@example.com")
        team.owner.api.ok("POST", "/tokens", {"name": str(number)})
    queries()
    assert queries() == before


def test_expired_invitations_are_forgotten_and_open_ones_kept(team):
    old, new = (invite(team, email=f"{age}@example.com").json()["id"] for age in ("old", "new"))
    Invitation.objects.filter(pk=old).update(expires_at=timezone.now())
    forget_expired()
    assert [invitation.pk for invitation in Invitation.objects.filter(pk__in=[old, new])] == [new]
