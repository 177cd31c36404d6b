"""Alerts: what is firing, the rules and the history."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from hive.workspaces.models import Role
from hive.workspaces.pages import MemberRequest, go_to, member_view, posted, problems_on
from monitoring.alerts import rules
from monitoring.alerts.backtest import Backtest, backtest
from monitoring.alerts.listing import firing_alerts, newest_first
from monitoring.alerts.permissions import require_change
from monitoring.alerts.sifting import merged
from monitoring.figures.tiers import DAY, MINUTE
from monitoring.models import Alert, AlertRule
from monitoring.views.alert_forms import RuleForm
from tools.models import Tool
from tools.views.lookups import as_number

ROWS, HISTORY_ROWS = 25, 50
PREVIEW_SECONDS, THOROUGH_SECONDS = 0.05, 10
MIN_SPAN = 12 * MINUTE  # Anything shorter would not show on a day's timeline.
MUTES = {"60": "For an hour", "480": "For 8 hours", "1440": "For a day", "": "Until unmuted"}


@member_view
def alert_list(request: MemberRequest) -> HttpResponse:
    seen = rules.rules_seen_by(request.member).order_by("tool__name", "pk")
    context = {
        "firing": firing_alerts(request.member, ROWS),
        "rules": Paginator(seen, ROWS).get_page(request.GET.get("page")),
        "mutes": MUTES,
        "until_unmuted": rules.UNTIL_UNMUTED,
    }
    return render(request, f"monitoring/alerts.html{'#live' if request.htmx else ''}", context)


@member_view
def alert_history(request: MemberRequest) -> HttpResponse:
    alerts = newest_first(Alert.objects.visible_to(request.member))
    if before := request.GET.get("before"):
        alerts = alerts.filter(pk__lt=before)
    page = list(alerts[: HISTORY_ROWS + 1])
    older = page[-2].pk if len(page) > HISTORY_ROWS else None
    return render(request, "monitoring/alert_history.html", {"alerts": page[:HISTORY_ROWS], "older": older})


@member_view(role=Role.MEMBER)
def rule_edit(request: MemberRequest, rule_id: str = "") -> HttpResponse:
    by = request.member
    rule = rules.find_rule(rule_id, by) if rule_id else None
    if rule:
        require_change(by, rule)
    shown = rule or AlertRule(error_threshold=5)
    form = RuleForm(posted(request), shown, by, request.GET.get("tool", ""))
    if form.is_valid():
        with problems_on(form):
            rules.save_rule(form.cleaned_data, by=by, rule=rule)
            messages.success(request, "Saved the rule.")
            return go_to(request, "/alerts")
    names = Tool.objects.visible_to(by).order_by("name").values_list("name", flat=True)
    context = {"form": form, "rule": rule, "tool_names": dict.fromkeys(names, ""), "given": {}}
    return render(request, "monitoring/rule_form.html", context, status=422 if form.errors else 200)


@member_view(role=Role.MEMBER)
def rule_preview(request: MemberRequest) -> HttpResponse:
    """It answers at once with the tools that it got through, and then asks for a longer look at them all."""
    seconds = THOROUGH_SECONDS if "thorough" in request.GET else PREVIEW_SECONDS
    form, context = RuleForm(request.GET, AlertRule(), request.member), {}
    if form.is_valid():
        with problems_on(form):
            rule = rules.draft_rule(form.cleaned_data | {"channel": None}, by=request.member)
            context = {"rule": rule} | _timeline(backtest(rule, request.member, seconds=seconds))
    return render(request, "monitoring/rule_form.html#preview", context | {"form": form})


def _timeline(result: Backtest) -> dict[str, Any]:
    widened = [(start, max(end, start + MIN_SPAN)) for start, end in result.firings]
    spans = [((start - result.since) / DAY, min((end - start) / DAY, 1)) for start, end in merged(widened)]
    return {"backtest": result, "spans": [(f"{min(x, 1 - width):.2%}", f"{width:.2%}") for x, width in spans]}


@member_view
@require_POST
def rule_mute(request: MemberRequest, rule_id: str) -> HttpResponse:
    minutes = as_number(request.POST["minutes"]) if request.POST.get("minutes") else None
    rules.mute_rule(rules.find_rule(rule_id, request.member), minutes, by=request.member)
    messages.success(
        request, "Unmuted the rule." if minutes == 0 else "Muted the rule. Its alerts still show here."
    )
    return redirect("alert_list")


@member_view
@require_POST
def rule_delete(request: MemberRequest, rule_id: str) -> HttpResponse:
    rules.delete_rule(rules.find_rule(rule_id, request.member), by=request.member)
    messages.success(request, "Deleted the rule.")
    return redirect("alert_list")
