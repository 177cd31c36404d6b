"""A small shop on each kind of database, reached through a privileged account."""

import secrets
import sqlite3
from contextlib import closing
from urllib.parse import urlsplit

import psycopg
import pymysql
import pytest

TABLES = [
    "CREATE TABLE jars (id integer PRIMARY KEY, n integer, note varchar(100))",
    "INSERT INTO jars VALUES (1, 5, 'it''s; ok'), (2, 7, '100% Zoë 🐝'), (3, 9, NULL)",
    "CREATE TABLE digits (d integer)",
    "INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)",
]


def execute(url, *statements):
    """Runs statements outside Hive, and returns the rows of the last."""
    parts = urlsplit(url)
    if parts.scheme == "mysql":
        login = {"user": parts.username, "password": parts.password, "database": parts.path[1:]}
        connection = pymysql.connect(host=parts.hostname, port=parts.port, autocommit=True, **login)
    else:
        connection = psycopg.connect(url, autocommit=True)
    with closing(connection), connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
        return list(cursor.fetchall()) if cursor.description else []


def new_database(server_url, *statements):
    name = f"shop_{secrets.token_hex(4)}"
    execute(server_url, f"CREATE DATABASE {name}")
    url = urlsplit(server_url)._replace(path=f"/{name}").geturl()
    execute(url, *statements)
    return url


def sqlite_file(folder, *statements):
    path = folder / f"{secrets.token_hex(4)}.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(";".join(["PRAGMA journal_mode = WAL", *statements]))
    return path.read_bytes()


@pytest.fixture(scope="session")
def postgres_shop(postgres):
    return new_database(postgres.url(), *TABLES)


@pytest.fixture(scope="session")
def mysql_shop(mariadb_url):
    return new_database(mariadb_url, *TABLES)


class Shop:
    def __init__(self, team, dialect, request):
        self.team, self.dialect = team, dialect
        if dialect == "sqlite":
            team.owner.api.put(
                "/files/shop.db", data=sqlite_file(request.getfixturevalue("tmp_path"), *TABLES)
            )
            self.config = {"file": "shop.db"}
        else:
            self.url = request.getfixturevalue(f"{dialect}_shop")
            team.set_secret("SHOP_URL", self.url)
            self.config = {"connection_secret": "SHOP_URL"}
        self.add("sql")

    def add(self, name, query=None, parameters=None, **fields):
        config = self.config | ({"query": query} if query else {})
        schema = {"input_schema": {"type": "object", "properties": parameters}} if parameters else {}
        definition = {"name": name, "description": "The shop.", "kind": "database", "config": config}
        reply = self.team.owner.api.post("/tools", json=definition | schema | fields)
        assert reply.status_code == 201, reply.text

    def run(self, query, **arguments):
        return self.team.run("sql", {"query": query, **arguments})

    def rows(self, query):
        execution = self.run(query)
        assert execution["error"] is None, (query, execution["error"])
        return execution["result"]["rows"]

    def refusal(self, query):
        execution = self.run(query)
        assert execution["status"] == "error", (query, execution["result"])
        return execution["error"]["message"]


@pytest.fixture(params=["postgres", "mysql", "sqlite"])
def shop(request, team):
    return Shop(team, request.param, request)


def only(*dialects):
    return pytest.mark.parametrize("shop", dialects, indirect=True)
