"""Runs inside an installation. Rows go straight into the log, and the real fold makes the figures."""

import random
import time
from itertools import islice

from django.db import connection, transaction

from agents.models import Agent
from hive.common.ids import first_id_at
from hive.common.lanes import marks
from monitoring.figures.fold import fold_batch
from monitoring.figures.tiers import DAY
from monitoring.figures.windows import as_datetime
from tools.execution import store
from tools.models import Execution, Tool

SPAN = 29.9 * DAY
BATCH = 20_000
ERRORS = [("upstream_error", "rate limit"), ("upstream_error", "Bad Gateway"), ("timeout", "timeout")]


def fill(size):
    rows = _rows(size - Execution.objects.count())
    insert = f"{store.TABLE} ({','.join(store.ALL)})"
    while batch := list(islice(rows, BATCH)):
        with transaction.atomic(), connection.cursor() as cursor:
            if connection.vendor == "sqlite":
                cursor.executemany(f"INSERT INTO {insert} VALUES ({marks(len(store.ALL))})", batch)
            else:
                with cursor.copy(f"COPY {insert} FROM STDIN") as copy:
                    for row in batch:
                        copy.write_row(row)
        fold_batch(BATCH)
    if connection.vendor == "postgresql":  # Over a real month, autovacuum would have.
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")


def _rows(count):
    """One tool takes a fifth of the calls, from every agent. Each other tool has two agents."""
    chance, start = random.Random(count), time.time() - SPAN
    tools = list(Tool.objects.exclude(source="builtin").order_by("pk"))
    agents = list(Agent.objects.order_by("pk").values_list("pk", "name"))
    usual = Execution(
        workspace_id=tools[0].workspace_id,
        user_id=tools[0].author_id,
        arguments={"symbol": "AAPL"},
        detail={"request": {"method": "GET", "url": "https://api.example.com/v1/quote/AAPL"}},
        result={"symbol": "AAPL", "price": 187.3, "history": list(range(60))},
    )
    template = dict(zip(store.ALL, store.row_of(usual), strict=True))
    for number in range(count):
        made = as_datetime(start + SPAN * number / count)
        place = 0 if chance.random() < 0.2 else chance.randrange(len(tools))
        agent = agents[(place + chance.randrange(2 if place else len(agents))) % len(agents)]
        source = "test" if chance.random() < 0.001 else chance.choice(["api", "mcp"])
        code, reason = chance.choice(ERRORS) if chance.random() < 0.03 else ("", "")
        row = template | dict.fromkeys(
            ("created_at", "deadline", "started_at", "finished_at"), store.moment(made)
        )
        row.update(
            id=f"{first_id_at('exec', made)}{number:012x}",
            tool_id=tools[place].pk,
            tool_name=tools[place].name,
            version=1 + 3 * number // count,
            source=source,
            status="error" if code else "success",
            conversation_id=f"c{number // 10}" if number % 4 == 0 else "",
            latency_ms=int(chance.lognormvariate(5, 0.8)),
            wait_ms=chance.randrange(10),
            result_size=len(template["result"]),
            error_code=code,
            error_reason=reason,
        )
        if source != "test":
            row["agent_id"], row["agent_name"] = agent
        yield list(row.values())
