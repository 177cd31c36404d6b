"""A small shop's records. They are the same on every machine."""

import sqlite3
from contextlib import closing
from datetime import date, timedelta
from functools import cache
from random import Random

from hive.common.jsontext import JSONObject

REGIONS = ["north", "east", "south", "west"]
PRICES = {"Desk": 320, "Chair": 145, "Lamp": 38, "Shelf": 90, "Notebook": 6, "Whiteboard": 74}
CUSTOMERS = [
    {"id": number, "name": f"Sample Customer {number}", "region": REGIONS[number % len(REGIONS)]}
    for number in range(1, 41)
]
TABLES = {
    "customers": "id INTEGER PRIMARY KEY, name TEXT, region TEXT",
    "orders": "id INTEGER PRIMARY KEY, customer_id INTEGER, ordered_on TEXT, product TEXT, quantity INTEGER, total INTEGER",
}


@cache
def orders() -> list[JSONObject]:
    chance = Random(1)
    made = []
    for number in range(1, 501):
        product, quantity = chance.choice(list(PRICES)), chance.randint(1, 5)
        made.append(
            {
                "id": number,
                "customer_id": chance.choice(CUSTOMERS)["id"],
                "ordered_on": (date(2025, 1, 1) + timedelta(days=number * 364 // 500)).isoformat(),
                "product": product,
                "quantity": quantity,
                "total": quantity * PRICES[product],
            }
        )
    return made


def database_file() -> bytes:
    with closing(sqlite3.connect(":memory:")) as database:
        for table, rows in (("customers", CUSTOMERS), ("orders", orders())):
            database.execute(f"CREATE TABLE {table} ({TABLES[table]})")
            database.executemany(
                f"INSERT INTO {table} VALUES ({', '.join(f':{name}' for name in rows[0])})", rows
            )
        database.commit()
        return database.serialize()
