from agents.models.agents import Agent, AgentKey, Assignment
from agents.models.chat import Conversation, Provider, ProviderKind, Step, ToolUse, Turn

__all__ = [
    "Agent",
    "AgentKey",
    "Assignment",
    "Conversation",
    "Provider",
    "ProviderKind",
    "Step",
    "ToolUse",
    "Turn",
]
