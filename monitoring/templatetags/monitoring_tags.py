from html import escape

from django import template
from django.conf import settings
from django.utils.safestring import SafeString, mark_safe

from hive.workspaces.models import Membership
from monitoring.alerts import conditions, permissions
from monitoring.figures.tiers import DAY
from monitoring.figures.windows import Window
from monitoring.models import Alert
from tools.execution.workers import live_workers

register = template.Library()
register.filter("may_change", permissions.may_change)
register.filter("in_words", conditions.describe)


@register.simple_tag
def firing_count(member: Membership) -> int:
    return Alert.objects.visible_to(member).filter(resolved_at=None).count()


@register.simple_tag
def worker_is_alive() -> bool:
    return live_workers().exists()


@register.simple_tag(takes_context=True)
def filter_options(context: template.Context, name: str, choices: dict[str, str]) -> SafeString:
    """A template's loop would take too long over thousands of tools."""
    chosen = context["given"].get(name)
    return mark_safe(
        "".join(
            f'<option value="{escape(value)}"{" selected" * (value == chosen)}>{escape(label)}</option>'
            for value, label in choices.items()
        )
    )


@register.filter
def days_logged(window: Window) -> int | None:
    """Only if the log holds less than the window."""
    days: int = settings.HIVE_RETENTION_DAYS
    return days if days * DAY < window.length else None


@register.filter
def success_tone(rate: float | None) -> str:
    return "" if rate is None else "ok" if rate >= 0.99 else "waiting" if rate >= 0.9 else "failed"
