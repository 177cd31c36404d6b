"""Finds every page by following links, so that a new page is timed and checked without being listed."""

import html
import re

LINK = re.compile(r'<a\b[^>]*\bhref="(/[^"#]*)')
VARIABLE_PARTS = [
    (r"(?<=/tools/t/)\w+", "NAME"),
    (r"\b[a-z]+_[0-9a-f]{25}\b", "ID"),
    (r"(?<=/)[0-9a-f-]{16,}|(?<=/)\d+\b", "N"),
]


def shape_of(path):
    path = path.partition("?")[0]
    for pattern, name in VARIABLE_PARTS:
        path = re.sub(pattern, name, path)
    return path


def crawl(session, url, starts=("/",)):
    """One address for each shape of page, such as /tools/t/NAME."""
    pages, seen, pending = {}, set(), list(starts)
    while pending:
        path = pending.pop(0)
        if shape_of(path) in seen:
            continue
        seen.add(shape_of(path))
        response = session.get(url + path)
        # A link may explain with a 409 why it cannot be followed, as when the last owner tries to leave.
        assert response.status_code in (200, 409), f"{path} answered {response.status_code}"
        if (
            response.ok
            and response.headers["Content-Type"].startswith("text/html")
            and response.url.startswith(url)
        ):
            landed = response.url.removeprefix(url)
            pages.setdefault(shape_of(landed), landed)
            pending += map(html.unescape, LINK.findall(response.text))
    return pages
