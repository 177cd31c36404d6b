"""The interface's shared pieces. docs/interface.md shows each one."""

import re
from datetime import datetime
from functools import cache
from html import escape
from typing import Any

from django import template
from django.core.paginator import Page
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from hive.common import jsontext
from hive.common.icons import ICONS

register = template.Library()

DASH = "–"
# Tone, icon and word.
STATUSES = {
    "success": ("ok", "check-circle", "Succeeded"),
    "error": ("failed", "x-circle", "Failed"),
    "awaiting_approval": ("waiting", "clock", "Awaiting approval"),
    "queued": ("", "circle", "Queued"),
    "running": ("accent", "running", "Running"),
    "ok": ("ok", "check-circle", "OK"),
    "waiting": ("waiting", "clock", "Waiting"),
    "warning": ("waiting", "warning", "Warning"),
    "failed": ("failed", "x-circle", "Failed"),
    "off": ("", "ban", "Disabled"),
}
TONE_ICONS = {"ok": "check-circle", "waiting": "warning", "failed": "x-circle"}
JSON_TOKEN = re.compile(r'("(?:[^"\\]|\\.)*+")(:)?|-?\d[\d.eE+-]*|true|false|null')
MAX_COLOURED = 50_000  # Past this many characters, the spans make a page slow.
SCREENFULS = re.compile(r"(?:.+\n?){1,200}")  # The browser lays out only the pieces that are in view.


@register.simple_tag
@cache
def icon(name: str) -> SafeString:
    markup = '<svg class="icon icon-{}" viewBox="0 0 16 16" aria-hidden="true"><path d="{}"/></svg>'
    return format_html(markup, name, ICONS[name])


@register.simple_tag
def status(state: str, label: str = "") -> SafeString:
    tone, shape, word = STATUSES.get(state, ("", "circle", state))
    return format_html('<span class="status {}">{}{}</span>', tone, icon(shape), label or word)


@register.simple_tag(takes_context=True)
def current(context: template.Context, path: str, exact: bool = False) -> str:
    """Marks a link to this page or, unless `exact`, to one above it."""
    here = context["request"].path
    matches = here == path or (not exact and here.startswith(f"{path}/"))
    return mark_safe('aria-current="page"') if matches else ""


@register.simple_tag
def copy_button(text: str = "", label: str = "Copy") -> SafeString:
    """Without `text`, it copies the code beside it."""
    return format_html(
        '<button type="button" class="btn ghost small icon-only copy" data-copy="{0}" aria-label="{1}"'
        ' title="{1}">{2}{3}</button>',
        text,
        label,
        icon("copy"),
        icon("check"),
    )


@register.simple_tag
def copyable(text: str) -> SafeString:
    return format_html('<span class="copyable"><code>{}</code>{}</span>', text, copy_button())


@register.simple_tag
def code_block(text: str, label: str = "") -> SafeString:
    heading = format_html('<div class="code-label">{}</div>', label) if label else ""
    markup = '<div class="code">{}<pre tabindex="0"><code>{}</code></pre>{}</div>'
    return format_html(markup, heading, text, copy_button(label=f"Copy {label}".strip()))


def _colour(token: re.Match[str]) -> str:
    if token[2]:
        return f'<span class="json-key">{token[1]}</span>:'
    return f'<span class="json-{"string" if token[1] else "literal"}">{token[0]}</span>'


@register.simple_tag
def json_block(value: jsontext.JSON, label: str = "") -> SafeString:
    markup = escape(jsontext.pretty(value), quote=False)
    if len(markup) <= MAX_COLOURED:
        markup = JSON_TOKEN.sub(_colour, markup)
    else:
        markup = SCREENFULS.sub(r'<span class="lines">\g<0></span>', markup)
    return code_block(mark_safe(markup), label)


@register.simple_block_tag
def notice(content: str, tone: str = "") -> SafeString:
    markup = '<div class="notice {}" role="{}">{}<div>{}</div></div>'
    role = "alert" if tone == "failed" else "note"
    return format_html(markup, tone, role, icon(TONE_ICONS.get(tone, "info")), content)


@register.simple_block_tag
def shown_once(content: str, title: str, value: str, label: str) -> str:
    """A key or a link that Hive cannot show again. The content says what to do with it."""
    return render_to_string(
        "ui/shown_once.html", {"title": title, "value": value, "label": label, "note": content}
    )


@register.simple_block_tag(takes_context=True)
def remove_button(
    context: template.Context, content: str, verb: str, route: str, *args: object, of: str = ""
) -> str:
    """Asks the content as a question, then posts to the route. With `of`, a name, it is only an icon."""
    given = {"question": content, "verb": verb, "url": reverse(route, args=args), "of": of}
    return render_to_string("ui/remove_button.html", given | {"csrf_token": context["csrf_token"]})


@register.inclusion_tag("ui/empty_state.html")
def empty_state(
    title: str, text: str = "", icon: str = "search", action: str = "", href: str = ""
) -> dict[str, str]:
    return {"title": title, "text": text, "shape": icon, "action": action, "href": href}


@register.inclusion_tag("ui/pagination.html", takes_context=True)
def pagination(context: template.Context, page: Page) -> dict[str, Any]:
    return {"page": page, "query": context["request"].GET}


@register.inclusion_tag("ui/pager.html", takes_context=True)
def pager(context: template.Context, newer: object = None, older: object = None) -> dict[str, Any]:
    """Links that set `after=newer` or `before=older`, for a log."""
    return {"newer": newer, "older": older, "query": context["request"].GET}


def _time(when: datetime, text: str = "") -> SafeString:
    local = timezone.localtime(when)
    exact = f"{local.day} {local:%b %Y, %H:%M:%S %Z}"
    return format_html('<time datetime="{}" title="{}">{}</time>', when.isoformat(), exact, text or exact)


@register.filter
def as_json(value: jsontext.JSON) -> str:
    return jsontext.dumps(value)


@register.filter
def moment(when: datetime | None) -> str:
    return _time(when) if when else DASH


@register.filter
def ago(when: datetime | None) -> str:
    if not when:
        return DASH
    seconds = (timezone.now() - when).total_seconds()
    span = round(abs(seconds))
    if span < 60:
        return _time(when, "just now" if seconds > -1 else "in under a minute")
    if span >= 30 * 86400:
        local = timezone.localtime(when)
        return _time(when, f"{local.day} {local:%b %Y}")
    size, unit = next(step for step in ((86400, "d"), (3600, "h"), (60, "min")) if span >= step[0])
    return _time(when, f"{span // size} {unit} ago" if seconds > 0 else f"in {round(span / size)} {unit}")


@register.filter
def number(value: float | None) -> str:
    return f"{value:,.1f}".removesuffix(".0") if isinstance(value, int | float) else DASH


@register.filter
def ms(value: float | None) -> str:
    if not isinstance(value, int | float):
        return DASH
    if value >= 10_000:
        return f"{number(value / 1000)} s"
    return f"{number(value if value < 10 else round(value))} ms"


@register.filter
def percent(share: float | None) -> str:
    """Of a share from 0 to 1. Rounding never turns some into none, or most into all."""
    if not isinstance(share, int | float):
        return DASH
    return f"{number(min(max(share * 100, 0.1), 99.9) if 0 < share < 1 else share * 100)}%"
