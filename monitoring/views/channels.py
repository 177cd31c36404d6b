"""Alerts → Channels."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from hive.workspaces.models import Role
from hive.workspaces.pages import MemberRequest, member_view, posted, problems_on
from monitoring.alerts import channels
from monitoring.alerts.permissions import require_change
from monitoring.views.alert_forms import ChannelForm


@member_view
def channel_list(request: MemberRequest) -> HttpResponse:
    return render(
        request, "monitoring/channels.html", {"channels": channels.channels_of(request.member.workspace_id)}
    )


@member_view(role=Role.MEMBER)
def channel_edit(request: MemberRequest, name: str = "") -> HttpResponse:
    channel = channels.find_channel(name, request.member) if name else None
    if channel:
        require_change(request.member, channel)
    form = ChannelForm(posted(request), channel)
    if form.is_valid():
        with problems_on(form):
            saved, secret = channels.save_channel(form.given(), by=request.member, channel=channel)
            if secret:
                response = render(
                    request, "monitoring/channel_secret.html", {"channel": saved, "secret": secret}
                )
                response["Cache-Control"] = "no-store"
                return response
            messages.success(request, f"Saved {saved.name}. Send a test to see that it works.")
            return redirect("channel_list")
    context = {"form": form, "channel": channel, "sends_email": settings.HIVE_SENDS_EMAIL}
    return render(request, "monitoring/channel_form.html", context, status=422 if form.errors else 200)


@member_view
@require_POST
def channel_test(request: MemberRequest, name: str) -> HttpResponse:
    if error := channels.send_test(channels.find_channel(name, request.member), by=request.member):
        messages.error(request, f"The test did not reach {name}. {error}")
    else:
        messages.success(request, f"Sent a test to {name}.")
    return redirect("channel_list")


@member_view
@require_POST
def channel_delete(request: MemberRequest, name: str) -> HttpResponse:
    channels.delete_channel(channels.find_channel(name, request.member), by=request.member)
    messages.success(request, f"Deleted {name}.")
    return redirect("channel_list")
