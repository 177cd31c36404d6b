import base64
import hmac
import re
import time
from io import StringIO

import pytest
from allauth.mfa.models import Authenticator
from django.core.management import CommandError, call_command

from hive.workspaces.accounts import confirm_email, enrol
from hive.workspaces.models import User
from hive.workspaces.setup import first_owner_link
from tests.support.clients import Api
from tests.support.people import (
    NEW_PASSWORD,
    PASSWORD,
    give_password,
    is_signed_in,
    link_in,
    sign_in,
    visitor,
)

pytestmark = pytest.mark.usefixtures("quick_passwords")


def command(*arguments):
    printed = StringIO()
    call_command(*arguments, stdout=printed)
    return printed.getvalue()


def reset_link(by, person):
    return by.api.post(f"/members/{person.membership.pk}/reset-link")


def code_for(secret):
    """RFC 6238."""
    signed = hmac.digest(base64.b32decode(secret), int(time.time() // 30).to_bytes(8), "sha1")
    return f"{(int.from_bytes(signed[signed[-1] & 15 :][:4]) & 0x7FFFFFFF) % 10**6:06}"


def turn_on_two_factor(person):
    give_password(person)
    client = sign_in(person.user.email)
    check = client.get("/settings/account/two-factor").url
    page = client.post(check, {"password": PASSWORD}, follow=True)
    secret = re.search(r"<code>([A-Z2-7]{32})</code>", page.text)[1]
    page = client.post("/settings/account/two-factor", {"code": code_for(secret)}, follow=True)
    return client, secret, re.findall(r"(?m)(?:^|<code>)(\d{8})$", page.text)


def test_an_address_signs_in_whatever_its_case_and_stray_spaces(team):
    give_password(team.member)
    client = sign_in(f" {team.member.user.email.upper()} ")
    assert client.reply.url == "/"
    client.post("/sign-out")
    assert not is_signed_in(client)


def test_five_wrong_passwords_lock_out_even_the_right_one(team):
    give_password(team.member)
    for _ in range(5):
        assert "do not match" in sign_in(team.member.user.email, "wrong").reply.text
    client = sign_in(team.member.user.email)
    assert "Too many failed tries" in client.reply.text
    assert not is_signed_in(client)


def test_sign_in_returns_only_to_this_site(team):
    give_password(team.member)
    credentials = {"login": team.member.user.email, "password": PASSWORD}
    assert visitor().post("/sign-in?next=/settings", credentials).url == "/settings"
    assert visitor().post("/sign-in?next=//example.com", credentials).url == "/"


def test_the_first_owner_link_is_gone_once_there_is_an_owner(team):
    assert first_owner_link() is None
    assert "already has an owner" in visitor().get("/setup/anything").text


def test_changing_a_password_signs_out_other_browsers(team):
    give_password(team.viewer)
    here, elsewhere = sign_in(team.viewer.user.email), sign_in(team.viewer.user.email)
    new = NEW_PASSWORD["password"]
    here.post("/settings/account/password", {"oldpassword": PASSWORD, "password1": new, "password2": new})
    assert (is_signed_in(here), is_signed_in(elsewhere)) == (True, False)
    assert is_signed_in(sign_in(team.viewer.user.email, new))


def test_two_factor_asks_for_a_code_and_keeps_its_secret_encrypted(team):
    _, secret, recovery_codes = turn_on_two_factor(team.member)
    assert secret not in str(list(Authenticator.objects.filter(user=team.member.user).values("data")))
    for code, lets_in in [
        ("", False),
        ("12345", False),
        (code_for(secret), True),
        (recovery_codes[0], True),
        (recovery_codes[0], False),
    ]:
        client = sign_in(team.member.user.email)
        assert client.reply.url == "/sign-in/code"
        client.post("/sign-in/code", {"code": code})
        assert is_signed_in(client) == lets_in


def test_two_factor_can_be_turned_off(team):
    client, *_ = turn_on_two_factor(team.member)
    assert client.get("/settings/account/codes/new").status_code == 200
    assert client.get("/settings/account/two-factor/off").status_code == 200
    client.post("/settings/account/two-factor/off")
    assert is_signed_in(sign_in(team.member.user.email))


def test_a_reset_link_does_not_skip_two_factor_but_the_command_can_remove_it(team):
    turn_on_two_factor(team.member)
    client = visitor()
    assert (
        client.post(reset_link(team.admin, team.member).json()["link"], NEW_PASSWORD).url == "/sign-in/code"
    )
    client.post(
        link_in(command("reset_password", team.member.user.email, "--remove-two-factor")), NEW_PASSWORD
    )
    assert is_signed_in(client)


def test_an_admins_reset_link_works_once_and_unconfirms_the_address(team):
    confirm_email(team.member.user)
    link, client = reset_link(team.admin, team.member).json()["link"], visitor()
    assert "too short" in client.post(link, {"password": "short", "again": "short"}).text
    assert "differ" in client.post(link, NEW_PASSWORD | {"again": PASSWORD}).text
    client.post(link, NEW_PASSWORD)
    assert is_signed_in(client)
    assert visitor().post(link, NEW_PASSWORD).status_code == 404
    assert not User.objects.get(pk=team.member.user.pk).email_confirmed


def test_an_admin_cannot_reset_an_equal_a_superior_the_operator_or_someone_who_is_also_elsewhere(team):
    enrol(team.member.user.email, workspace=f"other-{team.slug}", role="viewer")
    User.objects.filter(pk=team.viewer.user.pk).update(is_operator=True)
    for person in (team.admin, team.owner, team.viewer, team.member):
        assert reset_link(team.admin, person).status_code == 403
    assert reset_link(team.outsider, team.admin).status_code == 404


@pytest.mark.parametrize("change", ["joins elsewhere", "is promoted", "the admin is demoted"])
def test_a_reset_link_dies_when_the_admin_could_no_longer_make_it(team, change):
    link = reset_link(team.admin, team.member).json()["link"]
    person, workspace, role = {
        "joins elsewhere": (team.member, f"other-{team.slug}", "viewer"),
        "is promoted": (team.member, team.slug, "admin"),
        "the admin is demoted": (team.admin, team.slug, "member"),
    }[change]
    enrol(person.user.email, workspace=workspace, role=role)
    assert visitor().post(link, NEW_PASSWORD).status_code == 403
    relabelled = link.replace(
        f"/{team.member.user.pk}/{team.admin.membership.pk}/", f"/{team.member.user.pk}/command/"
    )
    assert visitor().post(relabelled, NEW_PASSWORD).status_code == 404


def test_a_reset_by_mail_confirms_the_address_and_tells_strangers_nothing(team, outbox):
    for email in (team.member.user.email, "nobody@example.com"):
        assert "a link is on its way" in visitor().post("/password", {"email": email}).text
    [message] = outbox
    visitor().post(link_in(message.body), NEW_PASSWORD)
    assert team.member.api.ok("GET", "/workspace")["member"]["verified"]


def test_without_mail_the_reset_page_says_whom_to_ask(team):
    assert "hive reset_password" in visitor().get("/password").text


def test_a_mailed_confirmation_needs_the_right_person_signed_in(team, outbox):
    team.member.pages.post("/settings/account/email")
    link = link_in(outbox[0].body)
    assert team.viewer.pages.get(link).status_code == 404
    assert visitor().get(link).url.startswith("/sign-in")
    assert "Confirm" in team.member.pages.get(link).text
    assert not team.member.api.ok("GET", "/workspace")["member"]["verified"]
    team.member.pages.post(link)
    assert team.member.api.ok("GET", "/workspace")["member"]["verified"]


def test_create_user_prints_a_password_link_and_then_a_token(team):
    printed = command(
        "create_user", f"New-{team.slug}@example.com", "--role=member", f"--workspace={team.slug}"
    )
    me = Api(team.url, printed.splitlines()[-1]).ok("GET", "/workspace")["member"]
    assert (me["email"], me["role"]) == (f"new-{team.slug}@example.com", "member")
    assert visitor().post(link_in(printed), NEW_PASSWORD).url == "/"
    assert "has the role member" in command("create_user", me["email"], f"--workspace={team.slug}")


def test_create_user_finds_a_workspace_by_the_name_that_people_see(team):
    team.owner.api.ok("PATCH", "/workspace", {"name": (name := f"Renamed {team.slug}")})
    printed = command("create_user", f"late-{team.slug}@example.com", f"--workspace={name}")
    assert Api(team.url, printed.splitlines()[-1]).ok("GET", "/workspace")["slug"] == team.slug


def test_create_user_replaces_the_operator(team):
    for person in (team.owner, team.admin):
        command("create_user", person.user.email, f"--workspace={team.slug}", "--operator")
    allowed = {"host": "orders.internal"}
    assert team.owner.api.post("/workspace/private-hosts", json=allowed).status_code == 403
    assert team.admin.api.post("/workspace/private-hosts", json=allowed).status_code == 201


def test_create_user_refuses_a_bad_address_and_keeps_the_last_owner(team):
    with pytest.raises(CommandError, match="not an email address"):
        command("create_user", "nobody")
    with pytest.raises(CommandError, match="last owner"):
        command("create_user", team.owner.user.email, "--role=viewer", f"--workspace={team.slug}")
    assert team.owner.api.ok("GET", "/workspace")["member"]["role"] == "owner"
