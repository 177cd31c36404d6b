import secrets
from urllib.parse import urlsplit

import pytest

from hive.common import jsontext
from hive.workspaces.models import Membership
from tests.support.databases import execute, new_database, only
from tools.models import ToolVersion


def test_nothing_but_one_select_runs(shop, tmp_path):
    for query in (
        "DELETE FROM jars",
        "WITH u AS (UPDATE jars SET n = 0 RETURNING n) SELECT n FROM u",
        "SELECT 1; COMMIT; DELETE FROM jars",
        "SELECT * INTO copy FROM jars",
        "SELECT * FROM jars FOR UPDATE",
        "CREATE TABLE made (id integer)",
        f"VACUUM INTO '{tmp_path}/made'",
        f"ATTACH '{tmp_path}/made' AS made",
        f"COPY jars TO '{tmp_path}/made'",
        f"SELECT 1 /*!50000 INTO OUTFILE '{tmp_path}/made' */; PRAGMA query_only = 0",
        ";",
    ):
        assert "refused" in shop.refusal(query)
    assert shop.rows("SELECT n FROM jars ORDER BY id") == [{"n": 5}, {"n": 7}, {"n": 9}]
    assert not (tmp_path / "made").exists()


@only("postgres", "mysql")
def test_the_database_itself_refuses_a_function_that_writes(shop):
    body = {
        "postgres": "LANGUAGE sql SECURITY DEFINER AS 'UPDATE jars SET n = 0; SELECT 1'",
        "mysql": "DETERMINISTIC BEGIN UPDATE jars SET n = 0; RETURN 1; END",
    }
    execute(shop.url, f"CREATE OR REPLACE FUNCTION empty_jars() RETURNS integer {body[shop.dialect]}")
    assert "read only" in shop.refusal("SELECT empty_jars()").lower().replace("-", " ")
    assert execute(shop.url, "SELECT min(n) FROM jars") == [(5,)]


@only("postgres")
def test_a_superuser_reads_no_file_and_has_no_privilege(shop):
    for query in (
        "SELECT pg_read_file('PG_VERSION')",
        "SELECT ('PG_VERSION'::text).PG_READ_FILE",
        r"""SELECT U&"pg\005Fread_file"('PG_VERSION')""",
        "SELECT query_to_xml('select pg_read' || '_file(''PG_VERSION'')', true, true, '')",
        "SELECT set_config('role', 'none', true)",
    ):
        assert "beyond the tables" in shop.refusal(query)
    execute(shop.url, "CREATE OR REPLACE FUNCTION peek() RETURNS text RETURN pg_read_file('PG_VERSION')")
    assert "permission denied" in shop.refusal("SELECT peek()")


@only("mysql")
def test_a_privileged_mysql_account_touches_no_file(shop, tmp_path):
    (tmp_path / "kept").write_text("private")
    for query in (
        f"SELECT LOAD_FILE('{tmp_path}/kept')",
        f"SELECT 1 INTO DUMPFILE '{tmp_path}/made'",
        f"SELECT 1 /*M! INTO OUTFILE '{tmp_path}/made' */",
        "SELECT /*+ MAX_EXECUTION_TIME(0) */ 1",
    ):
        assert "beyond the tables" in shop.refusal(query)
    assert not (tmp_path / "made").exists()


@only("mysql")
def test_one_call_leaves_nothing_for_the_next(shop):
    assert shop.rows("SELECT @left := 5 AS v") == [{"v": 5}]
    assert shop.rows("SELECT @left AS v") == [{"v": None}]


@only("postgres")
def test_hives_own_database_is_refused(shop, team):
    tables = [f"CREATE TABLE {model._meta.db_table} (id integer)" for model in (ToolVersion, Membership)]
    team.set_secret("SHOP_URL", new_database(shop.url, *tables))
    assert "Hive's own database" in shop.refusal("SELECT 1")


@pytest.mark.parametrize("fixture", ["postgres_shop", "mysql_shop"])
def test_a_private_server_needs_allowing(team, request, fixture):
    url = request.getfixturevalue(fixture)
    team.allow()
    team.set_secret("SHOP_URL", url)
    team.add_tool(name="one", kind="database", config={"connection_secret": "SHOP_URL", "query": "SELECT 1"})
    assert team.run("one", {})["error"]["code"] == "blocked_host"
    team.allow(f"127.0.0.1:{urlsplit(url).port}")
    assert team.run("one", {})["status"] == "success"


@only("postgres", "mysql")
def test_the_password_appears_nowhere(shop, team):
    user, password = f"reader_{secrets.token_hex(4)}", "p@ss/w0rd-é"
    create = {
        "postgres": [f"CREATE ROLE {user} LOGIN PASSWORD '{password}'"],
        "mysql": [f"GRANT SELECT ON *.* TO {user}@'127.0.0.1' IDENTIFIED BY '{password}'"],
    }
    execute(shop.url, *create[shop.dialect])
    parts = urlsplit(shop.url)
    url = f"{parts.scheme}://{user}:p%40ss%2Fw0rd-%C3%A9@127.0.0.1:{parts.port}{parts.path}"
    team.set_secret("SHOP_URL", url)
    execution = shop.run("SELECT CONCAT('p@ss/', 'w0rd-é') AS echoed")
    assert execution["status"] == "success"
    assert password not in jsontext.dumps(execution)
    team.set_secret("SHOP_URL", f"{url}_missing")
    assert "Could not connect" in shop.refusal("SELECT 1")


@only("postgres", "mysql")
def test_required_tls_is_never_skipped(shop, team):
    team.set_secret("SHOP_URL", f"{shop.url}?sslmode=verify-full")
    assert "Could not connect" in shop.refusal("SELECT 1")


@pytest.mark.parametrize(
    ("config", "parameters", "cause"),
    [
        ({}, None, "either connection_secret or file"),
        ({"connection_secret": "postgresql://me:hunter22@db/shop"}, None, "name of a secret"),
        ({"file": "a.db", "query": "DELETE FROM jars"}, None, "read-only"),
        ({"file": "a.db", "query": "SELECT :b"}, "a", ":b is not a parameter"),
        ({"file": "a.db", "query": "SELECT ':a'"}, "a", "a is not used"),
        ({"file": "a.db", "query": "SELECT '{{a}}'"}, "a", "Write :a"),
        ({"file": "a.db"}, "a", "query and, optionally, limit"),
    ],
)
def test_a_mistake_is_refused_on_save(team, config, parameters, cause):
    schema = {"type": "object", "properties": {parameters: {"type": "string"}} if parameters else {}}
    definition = {"name": "sql", "description": "SQL.", "kind": "database", "input_schema": schema}
    reply = team.owner.api.post("/tools", json=definition | {"config": config})
    assert reply.status_code == 422
    assert cause in reply.json()["error"]["message"]
    assert "hunter22" not in reply.text
