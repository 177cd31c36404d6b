"""What a model writes, read without a server."""

from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from agents.chat.markdown import LINK_SCHEMES, render_markdown

FRAGMENTS = [
    *["<script>x</script>", '<img src=x onerror="x">', '<a hx-get="/">', "![a](https://example.com/a.png)"],
    *[
        "[a](javascript:x)",
        "[a](/agents)",
        "<https://example.com>",
        '[a](https://example.com "t\\" x=")',
        "[r]: data:x",
    ],
    *["[r]", "| a |\n|--:|\n| 1 |", '```"><b\n', "`", "# ", "> ", "- ", "**", "\n", "\n\n", "&lt;", '"'],
]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=5), max_size=12).map("".join))
def test_markdown_loads_and_runs_nothing(text):
    for tag in BeautifulSoup(render_markdown(text), "html.parser").find_all():
        assert tag.name not in ("script", "img", "iframe", "form", "style")
        assert tag.attrs.keys() <= {"href", "target", "rel", "title", "class", "start"}
        assert tag.name != "a" or tag["href"].lower().startswith(LINK_SCHEMES)


def test_markdown_keeps_emphasis_tables_and_code():
    html = render_markdown("**Up** `<b>`\n\n| Price |\n|--:|\n| 1 |")
    assert "<strong>Up</strong> <code>&lt;b&gt;</code>" in html
    assert '<td class="align-right">1</td>' in html
