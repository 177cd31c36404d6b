import gzip

import pytest

from tests.support import eventually
from tests.support.clients import Api
from tests.support.models import Say, ScriptedModel
from tests.support.server import Server

SECRET = "sk-live-maintenance-1"
KEY = "the key of the installation under test"


def check_works(server, api, agent, upstream):
    """Everything that `filled` stored is there, and more can be added."""
    api, agent = Api(server.url, api.token), agent.through(server.url)
    assert agent.call("ping").json()["status"] == "success"
    assert upstream.requests.pop().headers["Authorization"] == f"Bearer {SECRET}"
    assert api.get("/files/bytes.bin").content == bytes(range(256))
    assert api.ok("GET", "/executions")["items"][-1]["result"] == {"text": "é\0"}
    assert api.add_tool(name="another", endpoint=upstream.url)["version"] == 1
    eventually(
        lambda: (
            [row["executions"] for row in api.ok("GET", "/stats")["items"] if row["tool"] == "ping"] == [2]
        )
    )


@pytest.fixture
def filled(tmp_path, upstream):
    with Server(tmp_path / "old", HIVE_PRIVATE_HOSTS="127.0.0.1") as server:
        api = server.create_user()
        api.ok("PUT", "/secrets/TOKEN", {"value": SECRET})
        api.add_tool(name="ping", endpoint=upstream.url, auth={"type": "bearer", "token_secret": "TOKEN"})
        assert api.put("/files/bytes.bin", data=bytes(range(256))).ok
        agent = api.add_agent(["ping"])
        upstream.reply({"text": "é\0"})
        assert agent.call("ping").ok
        yield server, api, agent


def test_a_backup_moves_sqlite_to_postgresql_and_back(filled, tmp_path, upstream, postgres_url):
    old, api, agent = filled
    first, second, cut = (tmp_path / name for name in ("first.gz", "second.gz", "cut.gz"))
    api.add_tool(name="refund", endpoint=upstream.url, requires_approval=True)
    refunder = api.add_agent(["refund"])
    waiting = refunder.call("refund").json()["id"]
    with ScriptedModel() as model:
        api.ok("PUT", "/providers/local", {"kind": "openai-compatible", "base_url": f"{model.url}/v1"})
        model.will(Say(calls=[("refund", {})]))
        talker = api.add_agent(["refund"], model="scripted")
        turn = talker.api.ok("POST", "/agent/messages", {"message": "Refund it"})["id"]
    old.manage("backup", first)
    key = (old.folder / "secret_key").read_text()
    assert SECRET not in (text := gzip.decompress(first.read_bytes()).decode()) and key not in text
    assert "File exists" in old.manage("backup", first, check=False).stderr
    assert "already has users" in old.manage("restore", first, check=False).stderr

    moved = Server(tmp_path / "moved", DATABASE_URL=postgres_url, HIVE_PRIVATE_HOSTS="127.0.0.1")
    assert "another key" in moved.manage("restore", first, check=False).stderr
    moved.env["HIVE_SECRET_KEY"] = key
    cut.write_bytes(first.read_bytes()[:-200])
    assert "Nothing was restored" in moved.manage("restore", cut, check=False).stderr
    moved.manage("restore", first, "--resume")
    moved.manage("backup", second)
    with moved:
        check_works(moved, api, agent, upstream)
        Api(moved.url, api.token).ok("POST", f"/executions/{waiting}/approve", {})
        assert refunder.through(moved.url).outcome(waiting)["status"] == "success"

    back = Server(tmp_path / "back", HIVE_SECRET_KEY=key, HIVE_PRIVATE_HOSTS="127.0.0.1")
    assert "Ended 2 unfinished" in back.manage("restore", second).stdout
    with back:
        check_works(back, api, agent, upstream)
        # It has been approved, and has run, since the backup.
        assert Api(back.url, api.token).post(f"/executions/{waiting}/approve").status_code == 409
        assert "restored from a backup" in refunder.through(back.url).outcome(waiting)["error"]["message"]
        # Nor does the model go on, and make again the calls that it made after the backup.
        answer = talker.through(back.url).api.ok("GET", f"/agent/messages/{turn}?wait=60")
        assert answer["error"]["code"] == "interrupted"


def test_a_backup_depends_on_neither_single_sign_on_nor_having_the_key(tmp_path):
    sso = {f"HIVE_OIDC_{name}": "http://127.0.0.1:1" for name in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")}
    old, new = (Server(tmp_path / name, HIVE_SECRET_KEY=KEY) for name in ("old", "new"))
    old.manage("create_user", "owner@example.com", **sso)
    old.manage("backup", tmp_path / "backup.gz", **sso, HIVE_SECRET_KEY="")
    assert "Restored" in new.manage("restore", tmp_path / "backup.gz").stdout
    new.manage("migrate", "--check", **sso)


def test_rotating_the_key_keeps_secrets_and_retires_the_old_key(filled, upstream):
    server, api, agent = filled
    first_key = (server.folder / "secret_key").read_text()
    assert "Stop Hive" in server.manage("rotate_key", check=False).stderr
    server.stop()
    server.manage("rotate_key")
    assert (server.folder / "secret_key").read_text() != first_key
    [kept_for_backups] = server.folder.glob("secret_key.*")
    assert kept_for_backups.read_text() == first_key
    refused = server.manage("serve", *server.options, check=False, HIVE_SECRET_KEY=first_key)
    assert "HIVE_SECRET_KEY is not the key" in refused.stderr

    server.manage("rotate_key", HIVE_NEW_SECRET_KEY=f"{KEY}\n")
    server.env["HIVE_SECRET_KEY"] = KEY
    check_works(server.start(), api, agent, upstream)
