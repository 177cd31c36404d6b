"""One request to an agent's model, with each way that it can fail put into words."""

import logging
import re
from functools import cache

from agents.access import Access
from agents.chat.dialects import dialect_of, format_of
from agents.chat.dialects.base import Reply, Request
from agents.chat.history import messages_of
from agents.chat.prompt import system_prompt, tool_definitions
from agents.formats.base import field, objects
from agents.models import Provider
from hive.common.connections import release_connection
from hive.common.jsontext import JSONObject
from hive.common.validation import storable
from tools.deadlines import Deadline
from tools.errors import CallError
from tools.execution.outcomes import shorten
from tools.execution.redaction import Redactor
from tools.execution.vault import Vault, vault_of
from tools.kinds.base import SecretUse
from tools.outbound.urls import parse_url

logger = logging.getLogger("hive.chat")

MAX_QUOTE = 500
MANY_TOOLS = 128  # OpenAI's limit.
# Any other reason, such as vLLM's `abort` or OpenRouter's `error`, leaves a reply that only looks whole.
FINISHED = {
    "stop",
    "tool_calls",
    "tool_call",
    "function_call",
    "end_turn",
    "tool_use",
    "stop_sequence",
    "eos",
    "eos_token",
}
TOO_LONG = re.compile(
    r"context[ _](length|size|window)|(prompt|input) is too long|input token count", re.IGNORECASE
)
CUT_SHORT = {
    **dict.fromkeys(
        ("length", "max_tokens", "model_length", "model_context_window_exceeded"),
        "The model ran out of tokens before it finished. Ask for less, or start a new conversation.",
    ),
    **dict.fromkeys(("content_filter", "refusal"), "The provider stopped the reply under its content rules."),
}
ADVICE = {
    401: "Check its API key under Settings → Model providers.",
    403: "Check that its API key may use this model.",
    404: "Check the agent's model, and the provider's address, which often ends in /v1.",
    413: "Start a new conversation.",
    429: "Wait a moment, or check the account's quota.",
}


def ask(
    access: Access, provider: Provider, model: str, conversation_id: str, deadline: Deadline, reply: Reply
) -> None:
    """Fills in `reply`. Raises CallError unless it is whole."""
    from agents.chat.transport import checked_client

    @cache
    def abridged() -> list[JSONObject]:
        messages = messages_of(conversation_id, provider.kind, model, abridged=True)
        release_connection()
        return messages

    vault, dialect = vault_of(access.snapshot), dialect_of(provider.kind)
    request = Request(
        provider.base_url,
        _key(provider, vault),
        model,
        system_prompt(access),
        tool_definitions(access, format_of(provider.kind)),
        messages_of(conversation_id, provider.kind, model),
    )
    release_connection()  # The reply may take minutes.
    with checked_client(provider.base_url, vault.network, deadline) as client:
        try:
            try:
                dialect.stream(request, client, reply)
            except Exception as error:
                # Or one result too long for the model, or a bad image, would end the conversation for good.
                if getattr(error, "status_code", 0) not in (400, 413) or abridged() == request.messages:
                    raise
                dialect.stream(request._replace(messages=abridged()), client, reply)
        except Exception as error:
            if not deadline.passed:
                redactor = Redactor([request.key], within=vault.redactor)
                raise CallError("provider_error", _explain(error, provider.name, request, redactor)) from None
    if deadline.passed:
        raise CallError("timeout", f"{provider.name} did not finish its reply within {deadline.seconds:g} s.")
    if not reply.stop_reason:
        message = (
            f"{provider.name} ended its stream before the reply was whole. Check its address, or try again."
        )
        raise CallError("provider_error", message)
    if (reason := reply.stop_reason.lower()) not in FINISHED:
        quote = storable(vault.redactor.text(reason))[:100]
        cause = CUT_SHORT.get(reason, f"{provider.name} ended the reply early, with the reason “{quote}”.")
        raise CallError("cut_short", cause + (" Its calls did not run." if reply.calls else ""))
    if not reply.calls and not "".join(reply.text).strip():
        raise CallError("provider_error", "The model gave an empty reply. Try again.")


def _key(provider: Provider, vault: Vault) -> str:
    if not provider.secret:
        return ""
    host = parse_url(provider.base_url).origin.authority
    try:
        key = vault.reveal(SecretUse(provider.secret, host), host, [provider.saved_by_id])
    except CallError as error:
        cause = "is not set" if error.reason == "secret not set" else f"is not allowed to go to {host}"
    else:
        if key.isascii() and key.isprintable():
            return key
        cause = "has a character that no key has"
    advice = "An admin can correct that, and save the provider again under Settings → Model providers."
    raise CallError(
        "missing_secret", f"The secret {provider.secret}, the key of {provider.name}, {cause}. {advice}"
    )


def _explain(error: Exception, name: str, request: Request, redactor: Redactor) -> str:
    """Both SDKs' errors have `status_code` and `body`."""
    import httpx2

    cause = error.__cause__ or error
    if isinstance(cause, CallError):
        return cause.message
    if isinstance(cause, httpx2.TransportError):
        return f"The connection to {name} failed ({cause}). Check that it is running at {request.base_url}."
    if not hasattr(error, "body"):
        logger.warning(
            "Could not read a reply of a model provider: %s", redactor.text(repr(error))[:MAX_QUOTE]
        )
        return f"{name} sent a reply that Hive could not read. Check its kind and address."
    body = next(iter(objects(error.body)), error.body)
    said = field(field(body, "error"), "message") or field(body, "message") or body or "nothing more"
    quote, status = (
        shorten(storable(redactor.text(str(said))), MAX_QUOTE).rstrip(". "),
        getattr(error, "status_code", 200),
    )
    advice = ADVICE.get(status, "Try again in a moment." if status >= 500 or status == 200 else "")
    if TOO_LONG.search(quote):
        advice = (
            "The conversation is too long for this model. Start a new one, "
            "or give the agent fewer tools or a model with a larger context."
        )
    elif not advice and len(request.tools) > MANY_TOOLS:
        advice = f"With {len(request.tools)} tools, switch on “Let the model search for tools”."
    what = "failed during its reply" if status == 200 else f"answered {status}"
    return f"{name} {what}: {quote}. {advice}".strip()
