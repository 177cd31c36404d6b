"""An agent's keys, and the set-up that uses them."""

from itertools import groupby

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from agents.keys import create_key, revoke_key
from agents.models import Agent
from agents.permissions import find_agent, may_manage
from agents.snippets import snippets_for
from agents.tool_search import hints_of
from agents.views.forms import KeyForm
from hive.common.errors import Invalid
from hive.common.jsontext import JSON, JSONObject
from hive.workspaces.models import Membership
from hive.workspaces.pages import MemberRequest, add_problem, member_view, posted
from tools.models import Tool

KEY_PLACEHOLDER = "YOUR_AGENT_KEY"
EXAMPLE_CANDIDATES = 20
EXAMPLE_TEXTS = {"expression": "12 * 7"}  # So that an agent with only the calculator gets a call that works.
EXAMPLE_VALUES = {"integer": 1, "number": 1, "boolean": False, "array": [], "object": {}}


@member_view
@never_cache
def agent_connect(request: MemberRequest, agent_id: str) -> HttpResponse:
    by = request.member
    agent, token = find_agent(agent_id, by), ""
    form = KeyForm(posted(request), by)
    if form.is_valid():
        try:
            _, token = create_key(agent, form.cleaned_data, by=by)
        except Invalid as problem:
            add_problem(form, problem)
        else:
            form = KeyForm(None, by)
    example = _example_call(agent, by)
    snippets = snippets_for(settings.HIVE_URL, token or KEY_PLACEHOLDER, *example or ("TOOL_NAME", {}))
    context = {
        "agent": agent,
        "form": form,
        "token": token,
        "placeholder": KEY_PLACEHOLDER,
        "url": settings.HIVE_URL,
        "has_tools": bool(example),
        "keys": agent.keys.select_related("maker").order_by("-pk") if may_manage(by, agent) else None,
        "groups": [(group, list(items)) for group, items in groupby(snippets, lambda each: each.group)],
    }
    return render(request, "agents/connect.html", context, status=422 if form.errors else 200)


def _example_call(agent: Agent, by: Membership) -> tuple[str, JSONObject] | None:
    """People run the example as it is, so a tool that only reads is best."""
    held = agent.assignments.filter(tool__in=Tool.objects.visible_to(by), tool__enabled=True)
    items = held.select_related("pinned", "tool__current").order_by("-pk")[:EXAMPLE_CANDIDATES]
    definitions = [item.version.definition for item in items]
    if not definitions:
        return None
    best = max(definitions, key=lambda each: (hints_of(each).read_only, each.kind != "builtin"))
    required = best.input_schema.get("required", [])
    return best.name, {name: _example_value(name, best.parameters.get(name)) for name in required}


def _example_value(name: str, schema: JSON) -> JSON:
    schema = schema if isinstance(schema, dict) else {}
    suggested = next((schema[key] for key in ("examples", "enum") if schema.get(key)), None)
    if isinstance(suggested, list):
        return suggested[0]
    return schema.get(
        "default", EXAMPLE_VALUES.get(str(schema.get("type")), EXAMPLE_TEXTS.get(name, name.upper()))
    )


@member_view
@require_POST
def key_revoke(request: MemberRequest, agent_id: str, key_id: str) -> HttpResponse:
    revoke_key(find_agent(agent_id, request.member), key_id, by=request.member)
    messages.success(request, "Revoked the key.")
    return redirect("agent_connect", agent_id)
