from contextlib import suppress
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tools.columns import distinct_names
from tools.errors import CallError
from tools.kinds.database.server import parse_server
from tools.kinds.database.statement import DIALECTS, read_statement

quick = settings(derandomize=True, deadline=None)


@quick
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_an_encoded_password_comes_through(password):
    server = parse_server(f" postgresql+psycopg://me:{quote(password, safe='')}@[::1]/shop?sslmode=require\n")
    assert (server.password, server.authority, server.tls) == (password, "[::1]:5432", "require")


@pytest.mark.parametrize(
    "url",
    [
        "sqlite:///hive.sqlite3",
        "postgresql:///shop",
        "postgresql://me:hunter22@%2Fsockets/shop",
        "postgresql://me:hunter22@one.example,two.example/shop",
        "postgresql://me:hunter22@db.example/shop?host=other.example",
        "postgresql://me:hunter22@db.example/shop?passfile=passwords",
        "postgresql://me:hunter22/more@db.example/shop",
        "mysql://me:hunter22@db.example/shop?unix_socket=socket",
        "mysql://me:hunter22@db.example/shop?local_infile=1",
    ],
)
def test_a_url_names_one_host_and_no_file(url):
    with pytest.raises(CallError) as refusal:
        parse_server(url)
    assert "hunter22" not in refusal.value.message


WORDS = ["SELECT", "WITH", "t AS", "FROM", "IN", "1", ":a", "::", "--", "/*", "*/", "$$", *"()[]'\";,\n\\"]


@quick
@given(st.lists(st.sampled_from(WORDS), max_size=10).map(" ".join), st.sampled_from(list(DIALECTS)))
def test_a_query_is_kept_as_written_or_refused(tail, dialect):
    query = f"SELECT {tail}"
    with suppress(CallError):
        statement = read_statement(query, dialect)
        assert query.startswith(statement.render({"a": 1}, lambda slot, _: f":{slot.name}"))


@quick
@given(st.lists(st.sampled_from(["id", "id_2", "id_3", "n"])))
def test_column_names_become_distinct_and_first_ones_stay(names):
    keys = distinct_names(names)
    assert len(set(keys)) == len(names)
    assert all(keys[names.index(name)] == name for name in names)
