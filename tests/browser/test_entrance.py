"""A new installation with single sign-on, from its first start."""

import re

import pytest
from playwright.sync_api import expect

from tests.support import eventually
from tests.support.browser import open_page
from tests.support.identity_provider import CLIENT_ID, CLIENT_SECRET, IdentityProvider
from tests.support.people import PASSWORD
from tests.support.server import Server


@pytest.fixture(scope="module")
def provider():
    with IdentityProvider() as running:
        yield running


@pytest.fixture(scope="module")
def fresh(provider, tmp_path_factory):
    with Server(
        tmp_path_factory.mktemp("entrance") / "data",
        HIVE_OIDC_ISSUER=provider.url,
        HIVE_OIDC_CLIENT_ID=CLIENT_ID,
        HIVE_OIDC_CLIENT_SECRET=CLIENT_SECRET,
        HIVE_OIDC_NAME="Example ID",
    ) as server:
        server.setup_link = eventually(lambda: re.search(r"http://\S+/setup/\w+", server.log))[0]
        yield server


@pytest.fixture(scope="module")
def owner(browser, fresh):
    """The page of the first owner, who came in by the printed link."""
    with open_page(browser, fresh.url) as page:
        assert page.goto(f"{fresh.setup_link}0").status == 404
        page.goto(fresh.setup_link)
        page.get_by_label("Email").fill("owner@example.com")
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        page.get_by_label("Repeat the password").fill(PASSWORD)
        page.get_by_role("button", name="Create account").click()
        expect(page).to_have_url("/tools/t/get_stock_price/test")
        yield page


@pytest.fixture
def stranger(browser, fresh, owner):
    with open_page(browser, fresh.url) as page:
        yield page


def arrive(page, provider, email, verified=True, start="/sign-in"):
    provider.claims = email and {"sub": email, "email": email, "email_verified": verified}
    page.goto(start)
    page.get_by_role("button", name="with Example ID").click()


def test_the_printed_link_makes_the_operator_and_works_once(fresh, owner, stranger):
    owner.goto("/settings/account")
    expect(owner.get_by_text("You are also the operator")).to_be_visible()
    assert stranger.goto(fresh.setup_link).status == 404


def test_the_first_owner_s_first_test_succeeds_on_an_example(owner):
    owner.goto("/tools/t/get_stock_price/test")
    owner.get_by_role("button", name="Run Test").click()
    expect(owner.get_by_role("region", name="Result")).to_contain_text("Succeeded")


def test_an_invited_person_joins_through_the_provider_with_a_confirmed_address(owner, stranger, provider):
    owner.goto("/settings/members")
    owner.get_by_role("button", name="Invite").click()
    owner.get_by_label("Email").fill("teammate@example.com")
    owner.get_by_role("button", name="Create the link").click()
    arrive(stranger, provider, "Teammate@example.com", start=owner.locator(".code code").inner_text())
    stranger.get_by_role("button", name="Join").click()
    expect(stranger).to_have_url("/")
    owner.goto("/settings/members")
    expect(owner.get_by_role("row", name="teammate@example.com")).to_contain_text("Confirmed")


@pytest.mark.parametrize(
    ("email", "verified", "message"),
    [
        ("uninvited@example.com", True, "has no account here"),
        ("owner@example.com", False, "no verified email address"),
        (None, True, "access_denied"),
    ],
)
def test_the_provider_alone_lets_nobody_in(stranger, provider, email, verified, message):
    arrive(stranger, provider, email, verified)
    expect(stranger.get_by_text(message)).to_be_visible()
    assert stranger.request.get("/session").json() == {"signed_in": False}


def test_an_account_with_a_password_is_opened_only_after_its_holder_confirms(owner, stranger, provider):
    arrive(stranger, provider, "owner@example.com")
    expect(stranger.get_by_text("has a password here")).to_be_visible()
    arrive(owner, provider, "owner@example.com", start="/settings/account")
    expect(owner.get_by_text("Confirmed", exact=True)).to_be_visible()
    arrive(stranger, provider, "owner@example.com")
    expect(stranger).to_have_url("/")
