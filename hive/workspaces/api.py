from django.http import HttpResponse
from ninja import Query, Router

from hive.common.api import Paging, documented, json_body, json_response, list_schema, no_content, paged
from hive.common.ids import digest
from hive.common.jsontext import JSONObject, timestamp
from hive.common.validation import object_schema
from hive.workspaces import accounts, invitations, members, passwords, workspaces
from hive.workspaces.api_auth import ApiRequest
from hive.workspaces.audit_trail import audit_events
from hive.workspaces.models import ApiToken, AuditEvent, Invitation, Membership, Role

router = Router(tags=["Workspace and members"])
OBJECT = {"type": "object"}
TEXT = {"type": "string"}
ROLE = {"enum": Role.values}
NAMED = object_schema({"name": TEXT}, "name")
HOST = object_schema({"host": TEXT}, "host")
INVITATION = object_schema({"email": TEXT, "role": ROLE}, "email")
MEMBER_CHANGE = object_schema(
    {"role": ROLE, "vouched_for": {"type": "boolean"}, "transfer_to": {"type": ["integer", "null"]}}
)


def _present_member(member: Membership) -> JSONObject:
    return {
        "id": member.pk,
        "email": member.user.email,
        "role": member.role,
        "verified": member.verified,
        "vouched_for": member.vouched_for,
        "created_at": timestamp(member.created_at),
    }


def _present_workspace(member: Membership) -> JSONObject:
    workspace = member.workspace
    return {
        "name": workspace.name,
        "slug": workspace.slug,
        "private_hosts": workspace.private_hosts,
        "member": _present_member(member),
    }


def _present_invitation(invitation: Invitation) -> JSONObject:
    return {
        "id": invitation.pk,
        "email": invitation.email,
        "role": invitation.role,
        "expires_at": timestamp(invitation.expires_at),
    }


def _present_token(token: ApiToken) -> JSONObject:
    return {"id": token.pk, "name": token.name, "hint": token.hint, "created_at": timestamp(token.created_at)}


@router.get("/workspace", **documented(returns=OBJECT))
def get_workspace(request: ApiRequest) -> HttpResponse:
    """The token's workspace. `member` is you."""
    return json_response(_present_workspace(request.auth))


@router.patch("/workspace", **documented(NAMED, OBJECT))
def rename_workspace(request: ApiRequest) -> HttpResponse:
    workspaces.rename_workspace(json_body(request, NAMED)["name"], by=request.auth)
    return json_response(_present_workspace(request.auth))


@router.post("/workspaces", **documented(NAMED, OBJECT, 201))
def create_workspace(request: ApiRequest) -> HttpResponse:
    """A token belongs to one workspace, so the reply has a `token` for the new one."""
    owner = workspaces.create_workspace(json_body(request, NAMED)["name"], by=request.auth)
    token = accounts.create_token("First token", by=owner)
    return json_response(_present_workspace(owner) | {"token": token}, 201)


@router.post("/workspace/private-hosts", **documented(HOST, OBJECT, 201))
def allow_private_host(request: ApiRequest) -> HttpResponse:
    """For the installation's operator."""
    workspaces.allow_private_host(json_body(request, HOST)["host"], by=request.auth)
    return json_response(_present_workspace(request.auth), 201)


@router.delete("/workspace/private-hosts", **documented(status=204))
def remove_private_host(request: ApiRequest, host: str) -> HttpResponse:
    workspaces.remove_private_host(host, by=request.auth)
    return no_content()


@router.get("/members", **documented(returns=list_schema(OBJECT)))
def list_members(request: ApiRequest, paging: Query[Paging]) -> HttpResponse:
    return paged(members.members_of(request.auth), paging, _present_member, "id")


@router.get("/members/{int:member_id}/holdings", **documented(returns=list_schema(OBJECT)))
def list_holdings(request: ApiRequest, member_id: int, role: Role | None = None) -> HttpResponse:
    """What it would break to give the member this `role` or, without one, to remove them."""
    holdings = members.consequences(members.find_member(member_id, by=request.auth), role, by=request.auth)
    return json_response({"items": [vars(holding) for holding in holdings], "next": None})


@router.patch("/members/{int:member_id}", **documented(MEMBER_CHANGE, OBJECT))
def change_member(request: ApiRequest, member_id: int) -> HttpResponse:
    """With a lower `role`, `transfer_to` is the id of the member who takes over what this one holds."""
    members.change_member(member_id, **json_body(request, MEMBER_CHANGE), by=request.auth)
    return json_response(_present_member(members.find_member(member_id, by=request.auth)))


@router.delete("/members/{int:member_id}", **documented(status=204))
def remove_member(request: ApiRequest, member_id: int, transfer_to: int | None = None) -> HttpResponse:
    members.change_role(member_id, None, transfer_to=transfer_to, by=request.auth)
    return no_content()


@router.post("/members/{int:member_id}/reset-link", **documented(returns=OBJECT, status=201))
def create_reset_link(request: ApiRequest, member_id: int) -> HttpResponse:
    return json_response({"link": passwords.create_reset_link(member_id, by=request.auth)}, 201)


@router.get("/invitations", **documented(returns=list_schema(OBJECT)))
def list_invitations(request: ApiRequest, paging: Query[Paging]) -> HttpResponse:
    return paged(invitations.invitations_of(request.auth), paging, _present_invitation, "id")


@router.post("/invitations", **documented(INVITATION, OBJECT, 201))
def invite(request: ApiRequest) -> HttpResponse:
    """The `link` is shown once. `role` is member by default."""
    body = json_body(request, INVITATION)
    sent = invitations.invite(body["email"], body.get("role", Role.MEMBER.value), by=request.auth)
    return json_response(
        _present_invitation(sent.invitation) | {"link": sent.link, "mailed": sent.mailed}, 201
    )


@router.delete("/invitations/{int:invitation_id}", **documented(status=204))
def revoke_invitation(request: ApiRequest, invitation_id: int) -> HttpResponse:
    invitations.revoke_invitation(invitation_id, by=request.auth)
    return no_content()


@router.get("/tokens", **documented(returns=list_schema(OBJECT)))
def list_tokens(request: ApiRequest, paging: Query[Paging]) -> HttpResponse:
    """Your own, in this workspace."""
    return paged(request.auth.tokens.all(), paging, _present_token, "id")


@router.post("/tokens", **documented(NAMED, OBJECT, 201))
def create_token(request: ApiRequest) -> HttpResponse:
    """The `token` is shown once."""
    token = accounts.create_token(json_body(request, NAMED)["name"], by=request.auth)
    return json_response(_present_token(ApiToken.objects.get(digest=digest(token))) | {"token": token}, 201)


@router.delete("/tokens/{int:token_id}", **documented(status=204))
def revoke_token(request: ApiRequest, token_id: int) -> HttpResponse:
    accounts.revoke_token(token_id, by=request.auth)
    return no_content()


@router.get("/audit", **documented(returns=list_schema(OBJECT)))
def list_audit_events(request: ApiRequest, paging: Query[Paging], q: str = "") -> HttpResponse:
    """Newest first. `q` searches the actor, the action and the target."""

    def present(event: AuditEvent) -> JSONObject:
        return {
            "id": event.pk,
            "actor": event.actor,
            "action": event.action,
            "target": event.target,
            "note": event.note_for(request.auth),
            "created_at": timestamp(event.created_at),
        }

    return paged(audit_events(q, by=request.auth), paging, present, "-id")
