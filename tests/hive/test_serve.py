import json
import re
import socket
import stat

import pytest
import requests

import hive
from tests.support import eventually
from tests.support.server import Server


def test_a_first_start_prints_a_one_time_link_and_a_later_one_does_not(tmp_path):
    with Server(tmp_path / "a folder with spaces") as server:
        link = eventually(lambda: re.search(r"one-time link:\n(\S+)", server.log))[1]
        assert link.startswith(server.url)
        assert requests.get(link).ok
        assert stat.S_IMODE(server.folder.stat().st_mode) == 0o700
        assert server.url in server.manage("create_user", "owner@example.com").stdout
        assert server.stop() == 0
        server.start()
        assert server.log.count("one-time link") == 1


def test_the_log_ties_a_line_of_json_to_each_call(tmp_path):
    with Server(tmp_path / "data", HIVE_LOG_LEVEL="info") as server:
        call = server.create_user().ok("POST", "/tools/calculator/test", {"arguments": {"expression": "1/0"}})
        line = json.loads(eventually(lambda: re.search(rf".*{call['id']}.*\n", server.log))[0])
    assert line["execution"] == call["id"] and line["message"].startswith("calculator ended: tool_error")


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = Server(tmp_path / "data").manage("serve", "--port", port, check=False)
    assert (done.returncode, f"Port {port} is already in use" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("HIVE_URL", "hive.example.com"),
        ("HIVE_PRIVATE_HOSTS", "10.0.0.0/99"),
        ("HIVE_RETENTION_DAYS", "0"),
        ("HIVE_MAX_CALLS", "many"),
        ("HIVE_LOG_LEVEL", "loud"),
        ("HIVE_DATA_DIR", __file__),
        ("HIVE_CA_BUNDLE", __file__),
        ("HIVE_PROXY", "127.0.0.1:1"),
        ("HIVE_OIDC_ISSUER", "http://127.0.0.1:1"),
        ("DATABASE_URL", "postgresql://hive:pass/word@127.0.0.1:1/hive"),
        ("REDIS_URL", "127.0.0.1:1"),
        ("EMAIL_URL", "127.0.0.1:1"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, name, value):
    server = Server(tmp_path / "data", **{name: value})
    done = server.manage("serve", *server.options, check=False)
    assert (done.returncode, name in done.stderr, "Traceback" in done.stderr) == (1, True, False)


def test_a_setting_is_taken_as_written_and_an_empty_one_as_absent(tmp_path):
    server = Server(tmp_path / "data", HIVE_SECRET_KEY="$tarts-with-a-dollar\n", HIVE_RETENTION_DAYS="")
    shown = server.manage("diffsettings").stdout
    assert "SECRET_KEY = '$tarts-with-a-dollar'" in shown and "HIVE_RETENTION_DAYS = 30" in shown


def test_commands_explain_themselves_before_the_first_start(tmp_path):
    server = Server(tmp_path / "data")
    assert server.manage("--version").stdout == f"{hive.__version__}\n"
    listed = server.manage().stdout
    assert "  rotate_key " in listed and "  check_tools " in listed and "startapp" not in listed
    assert "Run serve or create_user first" in server.manage("export", check=False).stderr
    (server.folder / "hive.sqlite3").unlink()
    (server.folder / "hive.sqlite3").mkdir()
    assert "Cannot use the database" in server.manage("backup", tmp_path / "b.gz", check=False).stderr


def test_healthz_says_which_part_is_missing(tmp_path):
    def health():
        return requests.get(f"{web.url}/healthz")

    web = Server(tmp_path / ("long" * 30), only="web").launch()
    try:
        eventually(lambda: web.is_healthy() is False)
        assert (health().status_code, health().json()["worker"]) == (503, "no worker is running")
        with Server(web.folder, only="worker", port=web.port):
            assert health().json() == {"status": "ok", "database": "ok", "redis": "ok", "worker": "ok"}
    finally:
        web.kill()


def test_the_deployment_check_is_clean_behind_https(tmp_path):
    done = Server(tmp_path / "data", HIVE_URL="https://hive.example.com").manage(
        "check", "--deploy", "--fail-level", "WARNING"
    )
    assert "no issues" in done.stdout


def test_requests_that_django_would_misread(team):
    def chunks():
        yield from (b'{"tool": "calculator", ', b'"arguments": {"expression": "2+3"}}')

    agent = team.add_agent(["calculator"])
    assert agent.api.post("/agent/calls", data=chunks()).json()["result"] == {"value": 5}
    assert team.owner.api.get("/tools/a%00b").status_code == 400
    assert team.owner.api.get("/tools/").json()["error"]["code"] == "not_found"
    assert (
        requests.get(f"{team.url}/.well-known/oauth-protected-resource").json()["error"]["code"]
        == "not_found"
    )


def test_probes_may_use_a_machines_own_name_and_a_page_there_names_the_setting(team):
    elsewhere = {"Host": "web-2.internal:8000"}
    assert requests.get(f"{team.url}/healthz", headers=elsewhere).json()["status"] == "ok"
    assert "hive_workers" in team.viewer.api.get(f"{team.url}/metrics", headers=elsewhere).text
    page = requests.get(f"{team.url}/sign-in", headers=elsewhere)
    assert (page.status_code, "set HIVE_URL" in page.text) == (400, True)
