"""Every route and API operation, with who may use it. Several tests walk this table."""

from typing import NamedTuple
from urllib.parse import urlencode

from tests.support.asking import Row
from tests.support.people import NEW_PASSWORD
from tests.support.providers import chat_turn

YES = "yes"  # It works.
NIL = "nil"  # It is answered politely, and nothing happens.


class Access(NamedTuple):
    """`author` is the member who made the things in the path, and `member` is another.

    An outsider owns another workspace. They get 404 for whatever is this team's, and otherwise act in their
    own. 401 is also a redirect to the sign-in page. On an agent's paths, each person uses a key of their own.
    """

    owner: object
    admin: object
    author: object
    member: object
    viewer: object
    outsider: object = None
    nobody: object = 401


# fmt: off
#                  owner admin author member viewer outsider nobody
PUBLIC      = Access(YES, YES,  YES,   YES,   YES,   YES,     YES)
VIEWERS     = Access(YES, YES,  YES,   YES,   YES)
MEMBERS     = Access(YES, YES,  YES,   YES,   403)
AUTHOR      = Access(YES, YES,  YES,   403,   403)  # And admins, who manage what is not private.
ADMINS      = Access(YES, YES,  403,   403,   403)
OWNERS      = Access(YES, 403,  403,   403,   403)
OPERATOR    = Access(403, 403,  403,   403,   403,   403)  # The installation's first user is none of these.
PERSONAL    = Access(404, 404,  YES,   404,   404)
OWN_WORK    = Access(404, 404,  YES,   404,   403)  # Personal, and closed to viewers as a whole.
OWN_DRAFT   = Access(NIL, NIL,  YES,   NIL,   403,   NIL)  # As for a draft that is gone, which Back can reach.
INVITED     = Access(403, 403,  403,   403,   403,   403,     YES)
CALLERS     = Access(YES, YES,  YES,   YES,   NIL)  # The protocol puts a refusal inside a 200.
CLOSED      = Access(404, 404,  404,   404,   404,   404,     404)
NO_MAIL     = Access(503, 503,  503,   503,   503,   503)

TOOL = {"name": "{new}", "endpoint": "{url}"}
SUM = {"expression": "1 + 1"}
MCP_CALL = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "calculator", "arguments": SUM}}
RULES = {"visibility": "shared", "rate_per": "caller", "revision": 1}
CASE = {"name": "{new}", "outcome": "succeed"}
PROVIDER = {"kind": "openai-compatible", "base_url": "{url}"}
RULE = {"error_threshold": 50, "window_minutes": 5, "min_calls": 5, "latency_statistic": "p95"}
CHANNEL = {"name": "{new}", "type": "webhook", "target": "{url}"}
FILE = "tools: [{'name': {new}, 'endpoint': '{url}'}]"

# A viewer may do these, since they touch only the person's own account.
ACCOUNT = [
    Row("GET /healthz", PUBLIC),
    Row("GET /session", PUBLIC),
    Row("GET /progress?ticket=1", VIEWERS),
    Row("GET /.well-known/oauth-authorization-server", CLOSED),
    Row("GET /sign-in", PUBLIC),
    Row("POST /sign-in", PUBLIC, inert=True),
    Row("GET /sign-in/code", PUBLIC),
    Row("GET /sign-in/inactive", PUBLIC),
    Row("POST /sign-in/oidc", CLOSED),
    Row("GET /sign-in/oidc/callback", CLOSED),
    Row("GET /sign-out", PUBLIC),
    Row("POST /sign-out", PUBLIC, inert=True),
    Row("GET /setup/0123456789", CLOSED),
    Row("POST /setup/0123456789", CLOSED, {"email": "first@example.com", "name": "Mine", **NEW_PASSWORD}),
    Row("GET /join/{invitation_link}", PUBLIC),
    Row("POST /join/{invitation_link}", INVITED, NEW_PASSWORD),
    Row("GET /password", PUBLIC),
    Row("POST /password", PUBLIC, {"email": "{new}@example.com"}, inert=True),
    Row("GET /password/{password_link}", PUBLIC),
    Row("POST /password/{password_link}", PUBLIC, inert=True),
    Row("GET /settings/account", VIEWERS),
    Row("POST /settings/account/email", NO_MAIL),
    Row("GET /settings/account/email/{email_link}", PERSONAL),
    Row("POST /settings/account/email/{email_link}", PERSONAL),
    *(
        Row(f"{method} /settings/account/{page}", VIEWERS, inert=True)
        for page in ("password", "check", "check-code", "two-factor", "two-factor/off", "codes", "codes/new")
        for method in (["GET"] if page == "codes" else ["GET", "POST"])
    ),
    Row("GET /settings/tokens", VIEWERS),
    Row("POST /settings/tokens", VIEWERS, {"name": "{new}"}),
    Row("POST /settings/tokens/{token}/revoke", PERSONAL),
    Row("POST /workspaces/switch", VIEWERS, {"workspace": "{workspace}"}, inert=True),
    Row("GET /api/v1/tokens", VIEWERS),
    Row("POST /api/v1/tokens", VIEWERS, {"name": "{new}"}),
    Row("DELETE /api/v1/tokens/{token}", PERSONAL),
]

PAGES = [
    Row("GET /workspaces/new", ADMINS),
    Row("POST /workspaces/new", ADMINS, {"name": "{new}"}),
    Row("GET /settings", VIEWERS),
    Row("POST /settings", ADMINS, {"name": "{new}"}),
    Row("POST /settings/hosts/allow", OPERATOR, {"host": "127.0.0.2"}),
    Row("POST /settings/hosts/remove", OPERATOR, {"host": "127.0.0.1"}),
    Row("GET /settings/members", VIEWERS),
    Row("POST /settings/members", ADMINS, {"email": "{new}@example.com", "role": "admin"}),
    Row("GET /settings/members/{colleague.pk}/role?role=viewer", ADMINS),
    Row("POST /settings/members/{colleague.pk}/role", ADMINS, {"role": "viewer"}),
    Row("POST /settings/members/{colleague.pk}/role", OWNERS, {"role": "owner"}),
    Row("GET /settings/members/{colleague.pk}/remove", ADMINS),
    Row("POST /settings/members/{colleague.pk}/remove", ADMINS),
    Row("POST /settings/members/{colleague.pk}/vouch", ADMINS, {"vouched": "yes"}),
    Row("POST /settings/members/{colleague.pk}/reset-link", ADMINS),
    Row("POST /settings/invitations/{invitation}/revoke", ADMINS),
    Row("GET /settings/audit", ADMINS),

    Row("GET /tools", VIEWERS),
    Row("POST /tools/bulk", Access(YES, YES, YES, NIL, 403, NIL), {"action": "disable", "names": "{tool}"}),
    Row("GET /tools/private", ADMINS),
    Row("POST /tools/private", ADMINS, {"name": "{private_tool}"}),
    Row("GET /tools/new", MEMBERS),
    Row("POST /tools/new", MEMBERS, {"template": "weather"}),
    Row("GET /tools/drafts/{draft}/endpoint", OWN_DRAFT),
    Row("POST /tools/drafts/{draft}/test", OWN_DRAFT, {"action": "save"}),
    Row("POST /tools/drafts/{draft}/test/autosave", OWN_DRAFT, {"edition": 0}),
    Row("POST /tools/drafts/{draft}/try/once", OWN_WORK),
    Row("POST /tools/drafts/{draft}/discard", OWN_DRAFT),
    Row("GET /tools/tests/{test}", PERSONAL),
    Row("POST /tools/tests/{test}/cancel", OWN_WORK, inert=True),
    Row("POST /tools/cases/keep", AUTHOR, {"execution": "{call}"}),
    Row("GET /tools/t/{tool}", VIEWERS),
    Row("GET /tools/t/{private_tool}", PERSONAL),
    Row("GET /tools/t/{tool}/edit", AUTHOR),
    Row("POST /tools/t/{tool}/edit", AUTHOR),
    Row("GET /tools/t/{tool}/rules", AUTHOR),
    Row("POST /tools/t/{tool}/rules", AUTHOR, RULES),
    Row("POST /tools/t/{tool}/enabled", AUTHOR),
    Row("GET /tools/t/{tool}/duplicate", MEMBERS),
    Row("POST /tools/t/{tool}/duplicate", MEMBERS, {"name": "{new}"}),
    Row("GET /tools/t/{tool}/delete", AUTHOR),
    Row("POST /tools/t/{tool}/delete", AUTHOR),
    Row("POST /tools/t/{ungranted_tool}/grant", AUTHOR, {"secret": "{secret}", "version_id": "{ungranted_version}"}),
    Row("GET /tools/t/{tool}/test", AUTHOR),
    Row("POST /tools/t/{tool}/test", AUTHOR),
    Row("POST /tools/t/{shared_tool}/test", MEMBERS),
    Row("GET /tools/t/{tool}/versions", VIEWERS),
    Row("POST /tools/t/{tool}/restore", AUTHOR, {"version": 1}),
    Row("GET /tools/t/{tool}/replay", VIEWERS),
    Row("POST /tools/t/{tool}/replay", AUTHOR, {"calls": "{call}", "version_id": "{version}"}),
    Row("GET /tools/t/{tool}/cases", VIEWERS),
    Row("POST /tools/t/{tool}/cases?{case}", AUTHOR),
    Row("GET /tools/t/{tool}/cases/new", AUTHOR),
    Row("POST /tools/t/{tool}/cases/new", AUTHOR, CASE),
    Row("GET /tools/t/{tool}/cases/{case}", AUTHOR),
    Row("POST /tools/t/{tool}/cases/{case}", AUTHOR, CASE),
    Row("POST /tools/t/{tool}/cases/{case}/delete", AUTHOR),
    Row("GET /tools/t/{tool}/agents", VIEWERS),
    Row("POST /tools/t/{tool}/agents", AUTHOR, {"agent": "{agent}"}),
    Row("POST /tools/t/{shared_tool}/agents/give", AUTHOR, {"agent": "{agent}"}),
    Row("GET /tools/import", MEMBERS),
    Row("POST /tools/import", MEMBERS, {"text": "curl {url}/{new}"}),
    Row("GET /tools/import/{preview}", OWN_WORK),
    Row("POST /tools/import/{preview}", OWN_WORK, {"text": "curl {url}/{new}"}),
    Row("POST /tools/import/{preview}/accept", OWN_WORK, {"chosen": 0}),
    Row("POST /tools/import/{preview}/secrets", OWN_WORK, inert=True),
    Row("POST /tools/database/test", MEMBERS, inert=True),

    Row("GET /settings/secrets", VIEWERS),
    Row("GET /settings/secrets/set", MEMBERS),
    Row("POST /settings/secrets/set", MEMBERS, {"name": "{new}", "value": "a-new-value"}),
    # The dialog is sent back with the refusal, so that nothing typed is lost.
    Row("POST /settings/secrets/set?name={secret}", Access(YES, YES, YES, 422, 403, YES), {"value": "another-value"}),
    Row("POST /settings/secrets/{secret}/delete", AUTHOR),
    Row("GET /settings/variables", VIEWERS),
    Row("GET /settings/variables/set", ADMINS),
    Row("POST /settings/variables/set", ADMINS, {"name": "{new}", "value": "eu"}),
    Row("POST /settings/variables/{variable}/delete", ADMINS),
    Row("GET /settings/files", VIEWERS),
    Row("POST /settings/files", Access(422, 422, 422, 422, 403, 422)),  # It is sent without a file.
    Row("GET /settings/files/{file}", VIEWERS),
    Row("POST /settings/files/{file}/delete", AUTHOR),
    Row("GET /settings/search", VIEWERS),
    Row("POST /settings/search", ADMINS, {"provider": "searxng", "url": "{url}"}),
    Row("GET /settings/providers", VIEWERS),
    Row("GET /settings/providers/new", ADMINS),
    Row("POST /settings/providers/new", ADMINS, {"name": "{new}", **PROVIDER}),
    Row("GET /settings/providers/{provider}", ADMINS),
    Row("POST /settings/providers/{provider}", ADMINS, PROVIDER),
    Row("POST /settings/providers/{provider}/delete", ADMINS),
    Row("GET /settings/configuration", VIEWERS),
    Row("POST /settings/configuration", MEMBERS, {"previewed": FILE}),
    Row("GET /settings/configuration/export", VIEWERS),

    Row("GET /agents", VIEWERS),
    Row("GET /agents/new", MEMBERS),
    Row("POST /agents/new", MEMBERS, {"name": "{new}"}),
    Row("GET /agents/tools?agent={agent}", VIEWERS),
    Row("GET /agents/{agent}", VIEWERS),
    Row("POST /agents/{agent}", AUTHOR, {"name": "{new}"}),
    Row("POST /agents/{agent}/delete", AUTHOR),
    Row("GET /agents/{agent}/tools/{tool}", VIEWERS),
    Row("POST /agents/{agent}/tools/{tool}", AUTHOR, {"version": 2}),
    Row("GET /agents/{agent}/connect", VIEWERS),
    Row("POST /agents/{agent}/connect", AUTHOR, {"role": "member"}),
    Row("POST /agents/{agent}/keys/{key}/revoke", AUTHOR),
    Row("GET /agents/{agent}/prompt", VIEWERS),
    Row("GET /agents/{agent}/prompt?download", VIEWERS),
    Row("GET /agents/{agent}/chat", VIEWERS),
    Row("POST /agents/{agent}/chat", AUTHOR, {"message": "Hello"}),
    Row("GET /agents/{agent}/chat/{conversation}", PERSONAL),
    Row("POST /agents/{agent}/chat/{turn.conversation_id}", OWN_WORK, {"message": "Hello"}),
    Row("POST /agents/{agent}/chat/{turn.conversation_id}/stop", OWN_WORK, inert=True),
    Row("POST /agents/{agent}/chat/{turn.conversation_id}/delete", OWN_WORK),
    Row("GET /agents/{agent}/messages/{turn.pk}", PERSONAL),
    Row("POST /agents/{agent}/messages/{turn.pk}/retry", OWN_WORK),
    Row("GET /approvals", VIEWERS),
    Row("GET /approvals/count", VIEWERS),
    Row("GET /approvals/news", VIEWERS),
    Row("POST /approvals/{waiting}/decide", AUTHOR, {"decision": "deny"}),
    Row("POST /examples/install", MEMBERS, inert=True),

    Row("GET /", VIEWERS),
    Row("GET /search?q=thing", VIEWERS),
    Row("GET /banner", VIEWERS),
    Row("GET /settings/health", VIEWERS),
    Row("GET /tools/t/{tool}/stats", VIEWERS),
    Row("GET /agents/{agent}/stats", VIEWERS),
    Row("GET /executions", VIEWERS),
    Row("GET /executions/news", VIEWERS),
    Row("GET /executions/export.csv", VIEWERS),
    Row("GET /executions/export.jsonl", VIEWERS),
    Row("GET /executions/{call}", VIEWERS),
    Row("GET /alerts", VIEWERS),
    Row("GET /alerts/history", VIEWERS),
    Row("GET /alerts/rules/new", MEMBERS),
    Row("POST /alerts/rules/new", MEMBERS, RULE),
    Row(f"GET /alerts/rules/preview?{urlencode(RULE)}", MEMBERS),
    Row("GET /alerts/rules/{rule}", AUTHOR),
    Row("POST /alerts/rules/{rule}", AUTHOR, RULE),
    Row("POST /alerts/rules/{rule}/mute", AUTHOR),
    Row("POST /alerts/rules/{rule}/delete", AUTHOR),
    Row("GET /alerts/channels", VIEWERS),
    Row("GET /alerts/channels/new", MEMBERS),
    Row("POST /alerts/channels/new", MEMBERS, CHANNEL),
    Row("GET /alerts/channels/{channel}/edit", AUTHOR),
    Row("POST /alerts/channels/{channel}/edit", AUTHOR, CHANNEL),
    Row("POST /alerts/channels/{channel}/test", AUTHOR),
    Row("POST /alerts/channels/{channel}/delete", AUTHOR),
]

API = [
    Row("GET /api/v1/", CLOSED),
    Row("GET /api/v1/docs", PUBLIC),
    Row("GET /api/v1/openapi.json", PUBLIC),
    Row("GET /api/v1/workspace", VIEWERS),
    Row("PATCH /api/v1/workspace", ADMINS, {"name": "{new}"}),
    Row("POST /api/v1/workspaces", ADMINS, {"name": "{new}"}),
    Row("POST /api/v1/workspace/private-hosts", OPERATOR, {"host": "127.0.0.2"}),
    Row("DELETE /api/v1/workspace/private-hosts?host=127.0.0.1", OPERATOR),
    Row("GET /api/v1/members", VIEWERS),
    Row("GET /api/v1/members/{colleague.pk}/holdings", ADMINS),
    Row("PATCH /api/v1/members/{colleague.pk}", ADMINS, {"role": "admin"}),
    Row("PATCH /api/v1/members/{colleague.pk}", OWNERS, {"role": "owner"}),
    Row("DELETE /api/v1/members/{colleague.pk}", ADMINS),
    Row("POST /api/v1/members/{colleague.pk}/reset-link", ADMINS),
    Row("GET /api/v1/invitations", ADMINS),
    Row("POST /api/v1/invitations", ADMINS, {"email": "{new}@example.com"}),
    Row("POST /api/v1/invitations", OWNERS, {"email": "{new}@example.com", "role": "owner"}),
    Row("DELETE /api/v1/invitations/{invitation}", ADMINS),
    Row("GET /api/v1/audit", ADMINS),

    Row("GET /api/v1/tools", VIEWERS),
    Row("POST /api/v1/tools", MEMBERS, TOOL),
    Row("GET /api/v1/tools/{tool}?version=1", VIEWERS),
    Row("GET /api/v1/tools/{private_tool}", PERSONAL),
    Row("PATCH /api/v1/tools/{tool}", AUTHOR, {"description": "{new}"}),
    Row("PATCH /api/v1/tools/{shared_tool}", AUTHOR, {"description": "{new}"}),
    Row("DELETE /api/v1/tools/{tool}", AUTHOR),
    Row("POST /api/v1/tools/{tool}/test", AUTHOR, {}),
    Row("POST /api/v1/tools/{shared_tool}/test", MEMBERS, {}),
    Row("GET /api/v1/tools/{tool}/versions", VIEWERS),
    Row("POST /api/v1/tools/{tool}/restore", AUTHOR, {"version": 1}),
    Row("POST /api/v1/tools/{tool}/duplicate", MEMBERS, {"name": "{new}"}),
    Row("POST /api/v1/tools/{ungranted_tool}/grants", AUTHOR, {"secret": "{secret}"}),
    Row("GET /api/v1/tools/{tool}/cases", VIEWERS),
    Row("POST /api/v1/tools/{tool}/cases", AUTHOR, {"name": "{new}"}),
    Row("POST /api/v1/tools/{tool}/cases/run?{case}", AUTHOR, {}),
    Row("PATCH /api/v1/tools/{tool}/cases/{case}", AUTHOR, {"name": "{new}"}),
    Row("DELETE /api/v1/tools/{tool}/cases/{case}", AUTHOR),
    Row("GET /api/v1/private-tools", ADMINS),
    Row("POST /api/v1/private-tools/{private_tool}/disable", ADMINS),
    Row("POST /api/v1/imports", MEMBERS, {"source": "curl {url}/{new}"}),
    Row("GET /api/v1/secrets", VIEWERS),
    Row("PUT /api/v1/secrets/{new}", MEMBERS, {"value": "a-new-value"}),
    Row("PUT /api/v1/secrets/{secret}", AUTHOR._replace(outsider=YES), {"value": "another-value"}),
    Row("DELETE /api/v1/secrets/{secret}", AUTHOR),
    Row("GET /api/v1/variables", VIEWERS),
    Row("PUT /api/v1/variables/{new}", ADMINS, {"value": "eu"}),
    Row("DELETE /api/v1/variables/{variable}", ADMINS),
    Row("GET /api/v1/files", VIEWERS),
    Row("PUT /api/v1/files/{new}", MEMBERS, "text"),
    Row("PUT /api/v1/files/{file}", AUTHOR._replace(outsider=YES), "text"),
    Row("GET /api/v1/files/{file}", VIEWERS),
    Row("DELETE /api/v1/files/{file}", AUTHOR),
    Row("GET /api/v1/providers", VIEWERS),
    Row("PUT /api/v1/providers/{new}", ADMINS, PROVIDER),
    Row("DELETE /api/v1/providers/{provider}", ADMINS),
    Row("GET /api/v1/configuration", VIEWERS),
    Row("POST /api/v1/configuration", MEMBERS, FILE),

    Row("GET /api/v1/agents", VIEWERS),
    Row("POST /api/v1/agents", MEMBERS, {"name": "{new}"}),
    Row("POST /api/v1/agents", AUTHOR._replace(outsider=422), {"name": "{new}", "tools": [{"tool_id": "{tool}"}]}),
    Row("GET /api/v1/agents/{agent}", VIEWERS),
    Row("PATCH /api/v1/agents/{agent}", AUTHOR, {"name": "{new}"}),
    Row("DELETE /api/v1/agents/{agent}", AUTHOR),
    Row("GET /api/v1/agents/{agent}/keys", AUTHOR),
    Row("POST /api/v1/agents/{agent}/keys", AUTHOR, {}),
    Row("POST /api/v1/agents/{agent}/keys", ADMINS, {"role": "admin"}),
    Row("DELETE /api/v1/agents/{agent}/keys/{key}", AUTHOR),
    Row("GET /api/v1/executions", VIEWERS),
    Row("GET /api/v1/executions/{call}", VIEWERS),
    Row("POST /api/v1/executions/{waiting}/approve", AUTHOR, {}),
    Row("POST /api/v1/executions/{waiting}/deny", AUTHOR, {}),

    Row("GET /metrics", VIEWERS),
    Row("GET /api/v1/stats", VIEWERS),
    Row("GET /api/v1/alerts", VIEWERS),
    Row("GET /api/v1/alert-channels", VIEWERS),
    Row("POST /api/v1/alert-channels", MEMBERS, CHANNEL),
    Row("GET /api/v1/alert-channels/{channel}", VIEWERS),
    Row("PATCH /api/v1/alert-channels/{channel}", AUTHOR, CHANNEL),
    Row("DELETE /api/v1/alert-channels/{channel}", AUTHOR),
    Row("POST /api/v1/alert-channels/{channel}/test", AUTHOR, {}),
    Row("GET /api/v1/alert-rules", VIEWERS),
    Row("POST /api/v1/alert-rules", MEMBERS, RULE),
    Row("GET /api/v1/alert-rules/{rule}", VIEWERS),
    Row("PATCH /api/v1/alert-rules/{rule}", AUTHOR, RULE),
    Row("DELETE /api/v1/alert-rules/{rule}", AUTHOR),
    Row("POST /api/v1/alert-rules/{rule}/mute", AUTHOR, {}),

    Row("GET /api/v1/agent/tools", VIEWERS),
    Row("POST /api/v1/agent/calls", MEMBERS, {"tool": "calculator", "arguments": SUM}),
    Row("GET /api/v1/agent/calls/{call}", PERSONAL),
    Row("GET /api/v1/agent/calls/{call}/events", PERSONAL),
    Row("POST /api/v1/agent/calls/{call}/cancel", PERSONAL, inert=True),
    Row("POST /api/v1/agent/tool-calls?format=openai", CALLERS, {"message": chat_turn(("calculator", SUM))}),
    Row("POST /api/v1/agent/messages", MEMBERS, {"message": "Hello", "wait": False}),
    Row("GET /api/v1/agent/messages/{message}", PERSONAL),
    Row("GET /api/v1/agent/messages/{message}/events", PERSONAL),
    Row("POST /api/v1/agent/messages/{message}/cancel", PERSONAL, inert=True),
    Row("POST /mcp", CALLERS, MCP_CALL),
]
# fmt: on

ROWS = [*ACCOUNT, *PAGES, *API]
