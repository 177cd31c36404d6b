from datetime import timedelta

from django.utils import timezone

from tests.monitoring.history import add_tool, call, record
from tests.monitoring.pages import read


def test_each_child_is_drawn_under_its_parent_at_the_time_that_it_ran(team):
    origin = timezone.now() - timedelta(seconds=30)

    def ran(name, start, end, parent=None, reason=""):
        execution = call(add_tool(team, name), 30, reason, parent_id=parent.id if parent else "")
        execution.created_at = execution.started_at = origin + timedelta(seconds=start)
        execution.finished_at = origin + timedelta(seconds=end)
        return record(execution)[0]

    root = ran("report", 0, 10)
    prices = ran("prices", 1, 5, root)
    news = ran("news", 1, 9, root, "rate limit")
    rates = ran("rates", 2, 3, prices)

    rows = read(team.viewer, f"/executions/{root.id}").select(".waterfall tbody tr")
    assert [
        (
            row.select_one(".mono").text,
            len(row.select(".indent")),
            *row.rect["class"],
            row.rect["x"],
            row.rect["width"],
        )
        for row in rows
    ] == [
        ("report", 0, "success", "0.00%", "100.00%"),
        ("prices", 1, "success", "10.00%", "40.00%"),
        ("rates", 2, "success", "20.00%", "10.00%"),
        ("news", 1, "error", "10.00%", "80.00%"),
    ]
    assert [row.a["href"] for row in rows[1:]] == [
        f"/executions/{child.id}" for child in (prices, rates, news)
    ]
    assert not read(team.viewer, f"/executions/{news.id}").select(".waterfall")
