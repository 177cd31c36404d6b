"""An agent's Prompt tab: exactly what its model receives."""

from contextlib import suppress
from dataclasses import replace

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from agents.access import Access
from agents.chat.dialects import format_of
from agents.chat.prompt import system_prompt, tool_definitions
from agents.chat.providers import NoModel, choose_model
from agents.formats import FORMATS
from agents.models import Agent
from agents.permissions import find_agent
from hive.common import jsontext
from hive.common.api import json_response
from hive.workspaces.models import Membership, Role
from hive.workspaces.pages import MemberRequest, member_view
from hive.workspaces.snapshots import current_snapshot
from tools.advice import CHARACTERS_A_TOKEN

DEFINITIONS_SHOWN = 25
FORMAT_LABELS = {
    "openai": "OpenAI",
    "openai-responses": "OpenAI Responses",
    "anthropic": "Anthropic",
    "gemini": "Gemini",
}


def _preview(agent: Agent, by: Membership) -> Access:
    """Someone who cannot chat with the agent would be offered no tools, so they see what a member would."""
    snapshot = current_snapshot(agent.workspace_id)

    def load() -> Access:
        access = Access(snapshot, find_agent(agent.pk, by), by)
        if access.caller.role == Role.VIEWER:
            access.caller = replace(access.caller, role=Role.MEMBER.value)
        return access

    return snapshot.get(("prompt preview", agent.pk, by.user_id), load)


@member_view
def agent_prompt(request: MemberRequest, agent_id: str) -> HttpResponse:
    agent = find_agent(agent_id, request.member)
    access, chosen = _preview(agent, request.member), "openai"
    with suppress(NoModel):
        chosen = format_of(choose_model(agent)[0].kind)
    if request.GET.get("format") in FORMATS:
        chosen = request.GET["format"]
    prompt, tools = system_prompt(access), tool_definitions(access, chosen)
    if "download" in request.GET:
        response = json_response({"system": prompt, "tools": tools})
        response["Content-Disposition"] = f'attachment; filename="{agent.pk}-{chosen}.json"'
        return response
    page = Paginator(access.definitions(), DEFINITIONS_SHOWN).get_page(request.GET.get("page"))
    size = access.remember(("size of tools", chosen), lambda: len(jsontext.dumps(tools)))
    context = {
        "agent": agent,
        "prompt": prompt,
        "prompt_tokens": -(-len(prompt) // CHARACTERS_A_TOKEN),
        "tool_tokens": size // CHARACTERS_A_TOKEN,
        "tools": FORMATS[chosen].tools(list(page)),
        "page": page,
        "formats": FORMAT_LABELS,
        "chosen": chosen,
        "role": access.caller.role,
    }
    return render(request, "agents/prompt.html", context)
