"""Reads the dashboards and the log as a person would."""

from bs4 import BeautifulSoup


def read(person, path, **headers):
    response = person.pages.get(path, headers=headers)
    assert response.status_code == 200, response.text
    return BeautifulSoup(response.text, "html.parser")


def totals(page):
    return {stat.span.text: stat.select_one(".stat-value").text for stat in page.select(".stat")}


def rows(page, table="#split"):
    """The cells of each row but its name and sparkline, by its name."""
    return {
        row.a.text: [cell.get_text(" ", strip=True) for cell in row.select("td")[2:]]
        for row in page.select(f"{table} tbody tr")
    }


def listed(page):
    return [link["href"].removeprefix("/executions/") for link in page.select("a[data-pane]")]
