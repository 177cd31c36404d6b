from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.forms import IntegerField, ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from hive.common.errors import Invalid
from hive.workspaces import invitations, members, passwords
from hive.workspaces.forms import InvitationForm
from hive.workspaces.models import Role
from hive.workspaces.pages import MemberRequest, member_view, posted, problems_on

PAGE_SIZE = 50


def _members_page(request: MemberRequest, **extra: Any) -> HttpResponse:
    by = request.member
    context = {
        "page": Paginator(members.members_of(by), PAGE_SIZE).get_page(request.GET.get("page")),
        "roles": members.roles_given_by(by) if by.is_admin else [],
        "has_one_owner": members.members_of(by).filter(role=Role.OWNER).count() == 1,
        "invitations": invitations.invitations_of(by) if by.is_admin else [],
        "form": InvitationForm(None, by=by),
    }
    return render(request, "workspaces/members.html", context | extra)


@member_view(write=Role.ADMIN)
@never_cache
def member_list(request: MemberRequest) -> HttpResponse:
    form = InvitationForm(posted(request), by=request.member)
    if form.is_valid():
        with problems_on(form):
            return _members_page(request, sent=invitations.invite(**form.cleaned_data, by=request.member))
    return _members_page(request, form=form)


@member_view(role=Role.ADMIN)
@require_POST
def invitation_revoke(request: MemberRequest, invitation_id: int) -> HttpResponse:
    invitations.revoke_invitation(invitation_id, by=request.member)
    messages.success(request, "The invitation is withdrawn.")
    return redirect("member_list")


def _change(request: MemberRequest, member_id: int, role: str | None) -> HttpResponse:
    """A GET shows what would break, and the POST does it."""
    by = request.member
    member = members.find_member(member_id, by=by)
    if request.method != "POST":
        holdings = members.consequences(member, role, by=by)
        can_transfer = any(holding.transferable for holding in holdings)
        context = {
            "subject": member,
            "role": role,
            "is_demotion": members.is_demotion(member, role),
            "holdings": holdings,
            "heirs": members.possible_heirs(member, by=by) if can_transfer else [],
        }
        return render(request, "workspaces/member_change.html", context)
    try:
        heir_id = IntegerField(required=False).clean(request.POST.get("transfer_to"))
    except ValidationError:
        raise Invalid("Choose who takes over from the list.") from None
    members.change_role(member_id, role, transfer_to=heir_id, by=by)
    outcome = f"now has the role {role}" if role else f"is no longer in {by.workspace.name}"
    messages.success(request, f"{member.user.email} {outcome}.")
    return redirect("/" if member == by and role is None else "member_list")


@member_view(role=Role.ADMIN)
def member_role(request: MemberRequest, member_id: int) -> HttpResponse:
    return _change(request, member_id, request.POST.get("role") or request.GET.get("role", ""))


@member_view(write=Role.VIEWER)
def member_remove(request: MemberRequest, member_id: int) -> HttpResponse:
    return _change(request, member_id, None)


@member_view(role=Role.ADMIN)
@require_POST
def member_vouch(request: MemberRequest, member_id: int) -> HttpResponse:
    members.vouch(member_id, request.POST.get("vouched") == "yes", by=request.member)
    return redirect("member_list")


@member_view(role=Role.ADMIN)
@require_POST
@never_cache
def member_reset_link(request: MemberRequest, member_id: int) -> HttpResponse:
    link = passwords.create_reset_link(member_id, by=request.member)
    return _members_page(request, reset_link=link, subject=members.find_member(member_id, by=request.member))
