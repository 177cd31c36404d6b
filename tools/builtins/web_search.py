from hive.common import jsontext
from hive.common.jsontext import JSONObject
from hive.workspaces.snapshots import current_snapshot
from tools.builtins.base import Builtin
from tools.builtins.search_providers import PROVIDERS, address_of, key_use
from tools.errors import CallError
from tools.kinds.base import Call
from tools.models import SearchSettings

DEFAULT_COUNT = 5
NO_JSON = "SearXNG refused. An admin must add json to search.formats in its settings.yml."


def run(call: Call) -> JSONObject:
    from tools.kinds.http.replies import describe_reply, describe_request, upstream_error
    from tools.outbound.http import send

    workspace_id, count = call.caller.workspace_id, int(call.arguments.get("count", DEFAULT_COUNT))
    chosen = current_snapshot(workspace_id).get(
        "search", SearchSettings.objects.filter(pk=workspace_id).first
    )
    if chosen is None:
        message = "Web Search has no service yet. An admin can choose SearXNG, Brave or Tavily under Settings → Web search."
        raise CallError("tool_error", message, reason="no search service")
    provider, use = PROVIDERS[chosen.provider], key_use(chosen)
    key = call.secret(use, use.host) if chosen.key_secret else ""
    request = provider.request(address_of(chosen), key, call.arguments["query"], count)
    request.secrets, request.repeatable = [key] if key else [], True
    call.detail["request"] = describe_request(request)
    reply = send(request, network=call.network, deadline=call.deadline)
    call.detail["reply"] = describe_reply(reply)
    call.metadata |= {"status": reply.status, "provider": chosen.provider}
    if reply.status == 403 and chosen.provider == "searxng":
        raise CallError("upstream_error", NO_JSON, reason="forbidden")
    if reply.status >= 400:
        raise upstream_error(request, reply)
    try:
        results = provider.results(jsontext.loads(reply.body))[:count]
    except (ValueError, KeyError, TypeError, AttributeError):
        message = f"The reply is not {provider.label}'s. An admin can check the address under Settings → Web search."
        raise CallError("upstream_error", message, reason="unreadable reply") from None
    return {"results": results}


BUILTIN = Builtin(
    name="web_search",
    display_name="Web Search",
    description="Searches the web, and returns the title, address and a short extract of each page found.",
    parameters={
        "query": {"type": "string", "description": "What to search for.", "minLength": 1, "maxLength": 400},
        "count": {
            "type": "integer",
            "description": "The most results to return.",
            "default": DEFAULT_COUNT,
            "minimum": 1,
            "maximum": 20,
        },
    },
    required=["query"],
    run=run,
)
