"""How to talk to each kind of provider. An SDK takes seconds and tens of megabytes, so it loads on first use."""

from django.utils.module_loading import import_string

from agents.chat.dialects.base import Dialect
from agents.models import ProviderKind

DIALECTS = {
    "openai": "agents.chat.dialects.openai.OpenAIDialect",
    "anthropic": "agents.chat.dialects.anthropic.AnthropicDialect",
}


def format_of(kind: str) -> str:
    return "anthropic" if kind == ProviderKind.ANTHROPIC else "openai"


def dialect_of(kind: str) -> Dialect:
    return import_string(DIALECTS[format_of(kind)])()
