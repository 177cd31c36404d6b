from hive.common import jsontext
from tests.support import at_once, eventually
from tests.support.databases import execute, new_database, only, sqlite_file
from tools.limits import MAX_RESULT_BYTES

BILLION_ROWS = "digits a, digits b, digits c, digits e, digits f, digits g, digits h, digits i, digits j"
RUNNING = {
    "postgres": "SELECT pid FROM pg_stat_activity WHERE state = 'active' AND query LIKE '%digits' || ' j%'",
    "mysql": "SELECT id FROM information_schema.processlist WHERE info LIKE CONCAT('%digits', ' j%')",
}


def test_ordinary_selects_run(shop):
    assert shop.rows("WITH t AS (SELECT 1 AS one) SELECT * FROM t") == [{"one": 1}]
    assert shop.rows("-- delete nothing\n/* ; */ select id from jars order by id limit 1; -- end") == [
        {"id": 1}
    ]
    assert shop.rows("SELECT id FROM jars WHERE note = 'it''s; ok'") == [{"id": 1}]
    assert shop.rows("SELECT note FROM jars WHERE note LIKE '100%'") == [{"note": "100% Zoë 🐝"}]
    assert shop.rows("SELECT 1 AS a UNION SELECT 2 ORDER BY a DESC") == [{"a": 2}, {"a": 1}]
    assert shop.run("SELECT id FROM jars WHERE id < 0")["result"] == {
        "rows": [],
        "count": 0,
        "truncated": False,
    }


def test_columns_with_one_name_all_come_back(shop):
    rows = shop.rows("SELECT a.id, b.id FROM jars a, jars b WHERE a.id = 1 AND b.id = 2")
    assert rows == [{"id": 1, "id_2": 2}]


@only("postgres")
def test_postgres_values_are_exact_json(shop):
    values = {
        "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
        "0.10::numeric": "0.10",
        "0.0000001": "0.0000001",
        "9007199254740993": 9007199254740993,
        "'2027-01-02'::date": "2027-01-02",
        "'infinity'::timestamp": "infinity",
        "ARRAY['2027-01-02 14:30'::timestamp]": ["2027-01-02T14:30:00"],
        "'1 month 2 hours'::interval": "P1MT2H",
        "'hi'::bytea": {"size": 2, "base64": "aGk="},
        "'NaN'::float": "NaN",
        """'{"a": [1, null]}'::jsonb""": {"a": [1, None]},
        "json_build_array(19.90, 1.000000000000000001)": [19.9, "1.000000000000000001"],
        "(ARRAY[1, 2, 3])[2:3]": [2, 3],
        "true": True,
    }
    [row] = shop.rows(f"SELECT {', '.join(values)}")
    assert list(row.values()) == list(values.values())


@only("mysql")
def test_mysql_values_are_exact_json(shop):
    query = "SELECT 0.10, DATE '2027-01-02', TIMESTAMP '2027-01-02 14:30:00', TIME '30:00:00', x'6869'"
    expected = ["0.10", "2027-01-02", "2027-01-02T14:30:00", "30:00:00", {"size": 2, "base64": "aGk="}]
    assert list(shop.rows(query)[0].values()) == expected


@only("sqlite")
def test_sqlite_reads_blobs_and_json(shop):
    rows = shop.rows("SELECT x'6869' AS b, 1e999 AS f, value FROM json_each('[7]')")
    assert rows == [{"b": {"size": 2, "base64": "aGk="}, "f": "Infinity", "value": 7}]


@only("mysql")
def test_a_mysql_flag_is_a_number(shop):
    url = new_database(shop.url, "CREATE TABLE flags (f bit(1))", "INSERT INTO flags VALUES (0), (1)")
    assert shop.rows(f"SELECT f FROM {url.rpartition('/')[2]}.flags") == [{"f": 0}, {"f": 1}]


def test_a_parameter_gets_the_type_that_its_place_calls_for(shop):
    query = """SELECT n, :price * :price AS square, sum(n) AS total FROM jars
        GROUP BY n HAVING sum(n) > :least ORDER BY n LIMIT :most"""
    shop.add("large", query)
    result = shop.team.run("large", {"price": 300, "least": 5, "most": 1})["result"]
    assert [(row["n"], row["square"]) for row in result["rows"]] == [(7, 90_000)]


def test_what_would_silently_give_other_rows_is_refused(shop):
    assert "would sort nothing" in shop.refusal("SELECT id FROM jars ORDER BY :column DESC")
    if shop.dialect == "mysql":
        assert "CONCAT" in shop.refusal("SELECT id FROM jars WHERE note LIKE '%' || 'ok'")
    else:
        assert "nte" in shop.refusal("""SELECT id FROM jars WHERE "nte" = 'ok' """)
        assert shop.rows("""SELECT "id" AS "a""`b", '"n"' AS n FROM "jars" WHERE id = 1""") == [
            {'a"`b': 1, "n": '"n"'}
        ]


def test_a_huge_result_stops_at_the_row_limit(shop):
    for ending in ("", " LIMIT 900000000"):
        result = shop.run(f"SELECT a.d FROM {BILLION_ROWS}{ending}")["result"]
        assert (result["count"], len(result["rows"]), result["truncated"]) == (100, 100, True)
    assert shop.run("SELECT d FROM digits", limit=10)["result"]["truncated"] is False
    assert shop.run("SELECT d FROM digits", limit=9)["result"]["truncated"] is True


def test_wide_rows_stop_at_the_size_of_a_result(shop):
    text = "hex(zeroblob({0} / 2))" if shop.dialect == "sqlite" else "repeat('x', {0})"
    result = shop.run(f"SELECT {text.format(100_000)} AS t FROM digits a, digits b")["result"]
    assert (result["count"], result["truncated"]) == (10, True)
    assert len(jsontext.dumps(result)) < MAX_RESULT_BYTES
    assert shop.run(f"SELECT {text.format(8_000_000)} AS t")["error"]["code"] == "too_large"
    assert shop.rows("SELECT 1 AS one") == [{"one": 1}]


@only("sqlite")
def test_sqlite_memory_is_capped(shop):
    assert "128 MB" in shop.refusal("SELECT length(hex(zeroblob(400000000)))")


def test_a_timeout_ends_the_query_on_the_server(shop, team):
    shop.add("slow", f"SELECT sum(a.d * j.d) FROM {BILLION_ROWS}, digits k", timeout_seconds=1)
    assert team.run("slow", {})["error"]["code"] == "timeout"
    if shop.dialect in RUNNING:
        eventually(lambda: not execute(shop.url, RUNNING[shop.dialect]))
    assert shop.rows("SELECT 1 AS one") == [{"one": 1}]


def test_the_databases_own_error_reaches_the_agent(shop):
    assert "weight" in shop.refusal("SELECT weight FROM jars")
    assert "line 2" in shop.refusal("SELECT id\nFROM jars WHERE (")


def test_arguments_are_bound_as_values(shop, team):
    shop.add("by_note", "SELECT id, ':note %s' AS kept /* :other */ FROM jars WHERE note = :note")
    assert team.run("by_note", {"note": "it's; ok"})["result"]["rows"] == [{"id": 1, "kept": ":note %s"}]
    for note in ("' OR '1'='1", "\\' OR 1=1 -- ", ":note", "{{SHOP_URL}}"):
        assert team.run("by_note", {"note": note})["result"]["rows"] == []


def test_optional_list_and_limit_parameters(shop, team):
    integer = {"type": "integer"}
    shop.add(
        "find",
        "SELECT id FROM jars WHERE (:from IS NULL OR n >= :from) AND id IN (:ids) ORDER BY id LIMIT :limit",
        {"from": integer, "ids": {"type": "array", "items": integer}, "limit": integer | {"default": 5}},
    )
    assert team.run("find", {"ids": [1, 3]})["result"]["rows"] == [{"id": 1}, {"id": 3}]
    assert team.run("find", {"ids": [1, 2, 3], "from": 6, "limit": 1})["result"]["rows"] == [{"id": 2}]
    assert "at least one" in team.run("find", {"ids": []})["error"]["message"]


@only("postgres")
def test_postgres_casts_arrays_and_repeated_parameters(shop, team):
    query = "SELECT n > :n::int AS big FROM jars WHERE id = ANY(:ids) GROUP BY n > :n::int ORDER BY 1"
    shop.add(
        "grouped", query, {"n": {"type": "string"}, "ids": {"type": "array", "items": {"type": "integer"}}}
    )
    assert team.run("grouped", {"n": "6", "ids": [1, 2]})["result"]["rows"] == [{"big": False}, {"big": True}]


@only("sqlite")
def test_context_confines_a_query_and_must_be_set(shop, team):
    shop.add("mine", "SELECT n FROM jars WHERE id = :context.user_id")
    agent = team.add_agent(tools=["mine"])
    assert agent.call("mine", {}, context={"user_id": "2"}).json()["result"]["rows"] == [{"n": 7}]
    assert "context.user_id" in agent.call("mine", {}).json()["error"]["message"]


@only("sqlite")
def test_a_replaced_or_deleted_file_counts_from_the_next_call(shop, team, tmp_path):
    assert len(shop.rows("SELECT * FROM jars")) == 3
    team.owner.api.put("/files/shop.db", data=sqlite_file(tmp_path, "CREATE TABLE jars (id)"))
    assert shop.rows("SELECT * FROM jars") == []
    team.owner.api.delete("/files/shop.db")
    assert "no SQLite database named shop.db" in shop.refusal("SELECT 1")


@only("postgres")
def test_a_burst_shares_a_few_connections_and_survives_their_loss(shop):
    query = "SELECT pg_backend_pid() AS pid, pg_sleep(0.1)"
    pids = set(at_once(30, lambda _: shop.rows(query)[0]["pid"]))
    assert len(pids) < 30
    execute(shop.url, *(f"SELECT pg_terminate_backend({pid}, 5000)" for pid in pids))
    assert shop.rows(query)[0]["pid"] not in pids
