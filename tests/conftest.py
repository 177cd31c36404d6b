"""One real `serve` runs for the whole suite, on the database that this process uses too.

Nothing is rolled back: each test has a workspace of its own. HIVE_TEST_DATABASE=postgres runs it all on PostgreSQL.
"""

import os
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import django
import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from playwright.sync_api import expect

from tests.support import free_port
from tests.support.browser import chromium, open_page
from tests.support.postgres import Postgres
from tests.support.server import Server
from tests.support.upstream import Upstream

pytest_plugins = ["tests.support.databases", "tests.support.mariadb"]

hypothesis_settings.register_profile(
    "hive", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("hive")
expect.set_options(timeout=20_000)

_cleanup = ExitStack()
_scratch = Path(tempfile.mkdtemp(prefix="hive-test-"))
_port = free_port()
_settings = {"HIVE_URL": f"http://127.0.0.1:{_port}"}


def pytest_configure():
    _cleanup.callback(shutil.rmtree, _scratch, ignore_errors=True)
    if os.environ.get("HIVE_TEST_DATABASE") == "postgres":
        _settings["DATABASE_URL"] = _cleanup.enter_context(Postgres()).new_database()
    # The tests must never touch the installation of whoever runs them.
    for name in [
        name for name in os.environ if name.startswith("HIVE_") and not name.startswith("HIVE_TEST_")
    ]:
        del os.environ[name]
    os.environ.update({"DATABASE_URL": "", "REDIS_URL": "", "EMAIL_URL": ""} | _settings)
    os.environ.update(
        HIVE_DATA_DIR=str(_scratch / "data"),
        DJANGO_SETTINGS_MODULE="hive.settings",
        DJANGO_ALLOW_ASYNC_UNSAFE="1",  # Playwright keeps an event loop in this thread.
    )
    django.setup()


def pytest_unconfigure():
    _cleanup.close()


@pytest.fixture(scope="session")
def server():
    from hive.workspaces.accounts import enrol

    with Server(_scratch / "data", port=_port, **_settings) as running:
        # So that no team has the first user.
        enrol("operator@example.com", workspace="operator", role="owner")
        yield running


@pytest.fixture
def team(server):
    from tests.support.team import Team

    start = len(server.log)
    yield Team(server.url)
    print(server.log[start:])  # pytest shows it when the test fails.


@pytest.fixture
def upstream():
    with Upstream() as running:
        yield running


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as running:
        yield running


@pytest.fixture
def postgres_url(postgres):
    """An empty database, with a superuser's account."""
    return postgres.new_database()


@pytest.fixture(scope="session")
def corpus():
    if not os.environ.get("HIVE_TEST_CORPUS"):
        pytest.skip(
            "Set HIVE_TEST_CORPUS to a folder of public OpenAPI documents, curl commands and definitions."
        )
    return Path(os.environ["HIVE_TEST_CORPUS"])


@pytest.fixture(scope="session")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser, team):
    with open_page(browser, team.url, team.owner) as opened:
        yield opened
