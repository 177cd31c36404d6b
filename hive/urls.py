from django.urls import include, path, re_path

from agents.mcp.view import mcp
from hive.api import api, not_found
from hive.health import healthz

handler400 = "hive.workspaces.views.session.bad_request"

urlpatterns = [
    # Calls come first, because patterns are tried in order.
    path("mcp", mcp, name="mcp"),
    path("api/v1/", api.urls),
    path("healthz", healthz, name="healthz"),
    path("", include("hive.workspaces.urls")),
    path("", include("tools.urls")),
    path("", include("agents.urls")),
    path("", include("monitoring.urls")),
    # After a 401, MCP clients look for OAuth at the last two, and expect JSON.
    re_path(r"^(?:api/|\.well-known/|register$)", not_found, name="not_found"),
]
