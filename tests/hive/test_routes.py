"""Who may use each route. A new route or API operation fails here until it has a row in tests.support.routes."""

from collections import defaultdict
from operator import attrgetter

import pytest
from django.test import Client

from tests.support.asking import METHODS, all_routes, api_operations, route_of
from tests.support.cast import Cast
from tests.support.people import visitor
from tests.support.routes import API, CALLERS, NIL, PAGES, ROWS, YES, Access
from tests.support.things import Things

# Opening the wizard reserves an empty draft. Only its writer can reach it, and it is listed once they type.
RESERVES_A_DRAFT = ("GET /tools/new", "GET /tools/t/{tool}/edit")


@pytest.fixture(scope="module")
def cast(server):
    with Cast(server.url) as made:
        yield made


def expected_of(row, who):
    given = getattr(row.access, who)
    return given or (404 if row.names else YES)


@pytest.mark.parametrize("row", ROWS, ids=attrgetter("request"))
def test_each_person_gets_the_answer_in_the_table(cast, row):
    for who in reversed(Access._fields):
        expected = expected_of(row, who)
        status, changes, text = cast.ask(row.filled(cast.things), *cast.credentials(who, row))
        if changes and row.names and row.method != "GET":
            cast.things.renew()
        if row.request in RESERVES_A_DRAFT and expected == YES:
            changes -= {"INSERT tools_draft"}
        assert status < 400 if expected in (YES, NIL) else status == expected, (who, status)
        if expected == YES and row.method != "GET":
            assert changes or row.inert, f"The row proves nothing: it had no effect for the {who}."
        else:
            assert not changes, who
        if expected != YES or who in ("outsider", "nobody"):
            assert Things.description not in text, who


@pytest.mark.parametrize(
    "row", [row for row in PAGES + API if row.method != "GET"], ids=attrgetter("request")
)
def test_a_viewer_changes_and_runs_nothing_even_of_their_own(cast, row):
    request = row.filled(cast.things), *cast.credentials("author", row)
    with cast.author_demoted():
        status, changes, _ = cast.ask(*request)
    assert not changes
    assert status in (403, 404) or row.access is CALLERS or (row.takes_key and row.inert)


def test_a_session_a_token_and_a_key_each_open_only_their_own_paths(cast):
    token, key = cast.team.owner.api.token, cast.key_of("owner")
    for row in (row for row in ROWS if row.access.nobody == 401):
        client = cast.browser_of("owner") if row.is_api else visitor()
        wrong = key if row.is_api and not row.takes_key else token
        assert cast.ask(row.filled(cast.things), client, wrong)[:2] == (401, set()), row.request


def test_no_form_is_taken_from_another_site(cast):
    client = Client(enforce_csrf_checks=True, headers={"host": "127.0.0.1"})
    client.force_login(cast.people["author"].user)
    for row in (row for row in ROWS if row.method == "POST" and not row.is_api):
        status, changes, text = cast.ask(row.filled(cast.things), client)
        assert (status, changes, "came from you" in text) == (403, set(), True), row.request


def by_route(things):
    routes = defaultdict(list)
    for row in ROWS:
        routes[route_of(row.filled(things).path)].append(row)
    return routes


def test_a_method_that_has_no_row_changes_nothing_and_shows_nothing_more(cast):
    for rows in by_route(cast.things).values():
        listed, filled = {row.method for row in rows}, rows[0].filled(cast.things)
        for method in (method for method in METHODS if method not in listed):
            for who in reversed(Access._fields):
                request = filled._replace(request=f"{method} {filled.path}")
                status, changes, _ = cast.ask(request, *cast.credentials(who, rows[0]))
                may_look = expected_of(rows[0], who) in (YES, NIL)
                assert not changes, (request, who)
                assert (200 if may_look else 400) <= status < 500, (request, who)
                if (who, status) == ("nobody", 405):
                    break  # It was refused before Hive asked who sent it.


def test_the_table_has_every_route_and_operation(cast):
    routes = by_route(cast.things)
    assert set(all_routes()) - set(routes) == set()
    listed = {(row.method, route) for route, rows in routes.items() for row in rows}
    assert set(api_operations()) - listed == set()
