from django.urls import path

from hive.workspaces.views import account, audit, entrance, members, session, workspace
from hive.workspaces.views.entrance import allauth_view

# allauth finds its own pages by these names. Its sign-up and email pages are left out.
sign_in = [
    path("sign-in", entrance.sign_in, name="account_login"),
    path("sign-in/code", allauth_view("mfa.base.views.authenticate"), name="mfa_authenticate"),
    path("sign-in/inactive", allauth_view("account.views.account_inactive"), name="account_inactive"),
    path("sign-in/oidc", entrance.single_sign_on, name="single_sign_on"),
    path(
        "sign-in/<slug:provider_id>/callback",
        entrance.single_sign_on_callback,
        name="openid_connect_callback",
    ),
    path("sign-out", allauth_view("account.views.logout"), name="account_logout"),
    path("session", session.session_state, name="session_state"),
    path("progress", session.request_progress, name="request_progress"),
    path("setup/<token>", entrance.first_owner, name="first_owner"),
    path("join/<token>", entrance.invitation_accept, name="invitation_accept"),
    path("password", entrance.password_forgotten, name="account_reset_password"),
    path("password/<int:user_id>/<issuer>/<token>", entrance.password_set, name="password_set"),
]
own_account = [
    path("settings/account", account.account, name="account"),
    path("settings/account/email", account.confirmation_send, name="confirmation_send"),
    path("settings/account/email/<token>", account.email_confirm, name="email_confirm"),
    # Where allauth sends someone with no password, and someone done with two-factor.
    path("settings/account", account.account, name="account_set_password"),
    path("settings/account", account.account, name="mfa_index"),
    *(
        path(f"settings/account/{route}", allauth_view(view), name=name)
        for route, view, name in [
            ("password", "account.views.password_change", "account_change_password"),
            ("check", "account.views.reauthenticate", "account_reauthenticate"),
            ("check-code", "mfa.base.views.reauthenticate", "mfa_reauthenticate"),
            ("two-factor", "mfa.totp.views.activate_totp", "mfa_activate_totp"),
            ("two-factor/off", "mfa.totp.views.deactivate_totp", "mfa_deactivate_totp"),
            ("codes", "mfa.recovery_codes.views.view_recovery_codes", "mfa_view_recovery_codes"),
            ("codes/new", "mfa.recovery_codes.views.generate_recovery_codes", "mfa_generate_recovery_codes"),
        ]
    ),
    path("settings/tokens", account.token_list, name="token_list"),
    path("settings/tokens/<int:token_id>/revoke", account.token_revoke, name="token_revoke"),
]
team = [
    path("workspaces/new", workspace.workspace_create, name="workspace_create"),
    path("workspaces/switch", workspace.workspace_switch, name="workspace_switch"),
    path("settings", workspace.workspace_settings, name="workspace_settings"),
    path("settings/hosts/allow", workspace.private_host_allow, name="private_host_allow"),
    path("settings/hosts/remove", workspace.private_host_remove, name="private_host_remove"),
    path("settings/members", members.member_list, name="member_list"),
    path("settings/members/<int:member_id>/role", members.member_role, name="member_role"),
    path("settings/members/<int:member_id>/remove", members.member_remove, name="member_remove"),
    path("settings/members/<int:member_id>/vouch", members.member_vouch, name="member_vouch"),
    path("settings/members/<int:member_id>/reset-link", members.member_reset_link, name="member_reset_link"),
    path(
        "settings/invitations/<int:invitation_id>/revoke", members.invitation_revoke, name="invitation_revoke"
    ),
    path("settings/audit", audit.audit_trail, name="audit_trail"),
]

urlpatterns = [*sign_in, *own_account, *team]
