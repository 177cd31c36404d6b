"""An agent's Chat tab."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Sum
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseStopPolling

from agents.access import Access, access_of_member
from agents.chat import conversations
from agents.chat.following import TurnState, follow, states_of
from agents.chat.providers import NoModel, choose_model, providers_of
from agents.models import Conversation, Step, Turn
from agents.permissions import find_agent
from agents.views.forms import MessageForm
from hive.common.errors import Invalid, NotFound, Problem
from hive.common.jsontext import JSONObject
from hive.workspaces.pages import MemberRequest, add_problem, member_view, posted

CONVERSATIONS_SHOWN = 20
TURNS_SHOWN = 15
POLL_SECONDS = 5  # How long a request for a turn is held while nothing changes.


def _access(request: MemberRequest, agent_id: str) -> Access:
    agent = find_agent(agent_id, request.member)
    if access := access_of_member(agent.workspace_id, agent.pk, request.member.user_id):
        return access
    raise NotFound(f"{agent.name} has just been deleted.")


def _usage(conversation: Conversation) -> JSONObject:
    steps = Step.objects.filter(turn__conversation=conversation)
    return steps.aggregate(input_tokens=Sum("input_tokens"), output_tokens=Sum("output_tokens"))


@member_view
def agent_chat(request: MemberRequest, agent_id: str, conversation_id: str = "") -> HttpResponse:
    access = _access(request, agent_id)
    conversation = conversations.find_conversation(access, conversation_id) if conversation_id else None
    form = MessageForm(posted(request), label_suffix="")
    if form.is_valid():
        text, given = form.cleaned_data["message"], form.cleaned_data["context"]
        try:
            turn = conversations.send_message(
                access, text, conversation_id=conversation_id, context=given or None
            )
        except Problem as problem:
            if problem.status == 403:
                raise
            add_problem(form, problem)
        else:
            return redirect("chat_conversation", agent_id, turn.conversation_id)
    listed = conversations.conversations_of(access).order_by("-updated_at")
    context = {
        "agent": access.agent,
        "form": form,
        "conversation": conversation,
        "page": Paginator(listed, CONVERSATIONS_SHOWN).get_page(request.GET.get("page")),
    }
    if conversation:
        before = request.GET.get("before")
        turns = conversation.turns.filter(pk__lt=before) if before else conversation.turns.all()
        states = states_of(turns.order_by("-pk")[: TURNS_SHOWN + 1])
        context |= {
            "states": states[:TURNS_SHOWN][::-1],
            "has_earlier": len(states) > TURNS_SHOWN,
            "before": before,
            "usage": _usage(conversation),
        }
        form.initial["context"] = states[0].turn.context if states else None
    try:
        context["provider"], context["model"] = choose_model(access.agent)
    except NoModel as problem:
        context |= {
            "no_model": problem.message,
            "has_providers": providers_of(access.agent.workspace_id).exists(),
        }
    return render(request, "agents/chat.html", context, status=422 if form.errors else 200)


def _turn_response(request: MemberRequest, access: Access, state: TurnState) -> HttpResponse:
    context = {"agent": access.agent, "state": state, "last": True}
    if state.turn.ended_at:
        context["usage"] = _usage(state.turn.conversation)
    return render(request, "agents/turn_changed.html", context)


@member_view
def chat_turn(request: MemberRequest, agent_id: str, turn_id: str) -> HttpResponse:
    """Answers as soon as the turn differs from the one that the page shows."""
    try:
        access = _access(request, agent_id)
        turn = conversations.find_turn(access, turn_id)
    except NotFound as problem:
        if not request.htmx:
            raise
        return HttpResponseStopPolling(
            problem.message, content_type="text/plain", headers={"HX-Reswap": "none"}
        )
    for state in follow(turn, POLL_SECONDS):
        if state.fingerprint != request.GET.get("seen"):
            return _turn_response(request, access, state)
    return HttpResponse(status=204)


@member_view
@require_POST
def chat_retry(request: MemberRequest, agent_id: str, turn_id: str) -> HttpResponse:
    access, form = _access(request, agent_id), MessageForm(request.POST)
    turn = conversations.find_turn(access, turn_id)
    if "context" in form.errors:
        raise Invalid(f"Context: {form.errors['context'][0]}")
    conversations.resume_turn(access, turn, form.cleaned_data["context"] or None)
    return _turn_response(request, access, states_of(Turn.objects.filter(pk=turn.pk))[0])


@member_view
@require_POST
def chat_stop(request: MemberRequest, agent_id: str, conversation_id: str) -> HttpResponse:
    conversations.stop_conversation(
        conversations.find_conversation(_access(request, agent_id), conversation_id)
    )
    return HttpResponse(status=204)


@member_view
@require_POST
def chat_delete(request: MemberRequest, agent_id: str, conversation_id: str) -> HttpResponse:
    conversations.delete_conversation(
        conversations.find_conversation(_access(request, agent_id), conversation_id)
    )
    messages.success(request, "Deleted the conversation.")
    return redirect("agent_chat", agent_id)
