from agents.models.agents import Agent, AgentKey, Assignment

__all__ = ["Agent", "AgentKey", "Assignment"]
