from typing import Any

from django import forms

from hive.common.jsontext import JSONObject
from hive.workspaces.models import Membership
from monitoring.alerts.channels import channels_of
from monitoring.alerts.rules import MAX_WINDOW_MINUTES, rule_fields
from monitoring.models import AlertRule, Channel, ChannelType, Statistic
from tools.widgets import PLAIN_TYPING


def _threshold(label: str, placeholder: str) -> forms.IntegerField:
    return forms.IntegerField(
        label=label, required=False, min_value=1, widget=forms.NumberInput({"placeholder": placeholder})
    )


class RuleForm(forms.Form):
    tool = forms.CharField(
        required=False,
        widget=forms.TextInput({"list": "tool-names", "placeholder": "Any tool", **PLAIN_TYPING}),
        help_text="Leave it empty to watch each tool on its own.",
    )
    window_minutes = forms.IntegerField(label="Window, in minutes", min_value=1, max_value=MAX_WINDOW_MINUTES)
    error_threshold = _threshold("Errors reach", "Off")
    error_rate_threshold = forms.FloatField(
        label="Error rate reaches, in %",
        required=False,
        min_value=0.01,
        max_value=100,
        widget=forms.NumberInput({"placeholder": "Off"}),
    )
    min_calls = forms.IntegerField(label="Out of at least this many calls", min_value=1)
    latency_threshold_ms = _threshold("Latency passes, in ms", "Off")
    latency_statistic = forms.ChoiceField(label="Measured as", choices=Statistic.choices)
    silence = forms.BooleanField(label="There are no calls at all", required=False)
    channel = forms.CharField(required=False, help_text="An alert shows on the Overview with or without one.")

    def __init__(self, data: Any, rule: AlertRule, by: Membership, tool: str = "") -> None:
        rate = rule.error_rate_threshold
        initial = rule_fields(rule) | {"error_rate_threshold": rate and f"{rate * 100:g}"}
        super().__init__(data, initial=initial | ({"tool": tool} if tool else {}), label_suffix="")
        names = channels_of(by.workspace_id).values_list("name", flat=True)
        self.fields["channel"].widget = forms.Select(
            choices=[("", "None"), *((name, name) for name in names)]
        )

    def clean_error_rate_threshold(self) -> float | None:
        percent = self.cleaned_data["error_rate_threshold"]
        return percent and round(percent / 100, 8)

    def clean(self) -> JSONObject:
        conditions = ("error_threshold", "error_rate_threshold", "latency_threshold_ms", "silence")
        if not self.errors and not any(map(self.cleaned_data.get, conditions)):
            raise forms.ValidationError("Fill in at least one condition.")
        return self.cleaned_data


class ChannelForm(forms.Form):
    type = forms.ChoiceField(choices=ChannelType.choices)
    name = forms.CharField(max_length=100)
    target = forms.CharField(label="Address", widget=forms.TextInput(PLAIN_TYPING))
    announce_approvals = forms.BooleanField(
        label="Also announce calls that wait for approval", required=False
    )

    def __init__(self, data: Any, channel: Channel | None) -> None:
        shown = ("type", "name", "announce_approvals")
        super().__init__(
            data, initial={name: getattr(channel, name) for name in shown if channel}, label_suffix=""
        )
        if channel:
            self.fields["target"].required = False
            self.fields["target"].widget.attrs["placeholder"] = "Leave it empty to keep the address"

    def given(self) -> JSONObject:
        return {name: value for name, value in self.cleaned_data.items() if value != ""}
