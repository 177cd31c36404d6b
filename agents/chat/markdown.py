"""A model's Markdown as HTML that can do nothing: a tool's result may have told the model what to write."""

from functools import cache
from typing import TYPE_CHECKING

from django.utils.safestring import SafeString, mark_safe

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_core import StateCore

LINK_SCHEMES = ("https://", "http://", "mailto:")


def render_markdown(text: str) -> SafeString:
    return mark_safe(_parser().render(text))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
    # An image would be fetched unasked, with whatever the model put in its address. It stays a link.
    parser.disable("image")
    parser.validateLink = lambda url: url.lower().startswith(LINK_SCHEMES)  # type: ignore[method-assign]
    parser.core.ruler.push("fit_the_page", _fit_the_page)
    return parser


def _fit_the_page(state: "StateCore") -> None:
    for token in state.tokens:
        if style := token.attrs.pop("style", None):  # The content security policy allows no style attribute.
            token.attrs["class"] = f"align-{str(style).partition(':')[2]}"
        if token.type in ("heading_open", "heading_close"):
            token.tag = "h3"
        for child in token.children or ():
            if child.type == "link_open":
                child.attrs |= {
                    "target": "_blank",
                    "rel": "noopener noreferrer nofollow",
                    "title": child.attrs["href"],
                }
