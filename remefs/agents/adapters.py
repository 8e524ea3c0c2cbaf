"""The agents that remefs can be connected to."""

from typing import Any

from remefs.agents.agents_md import AgentsMd
from remefs.agents.base import Agent, HookEvent
from remefs.agents.claude_code import ClaudeCode
from remefs.agents.mcp_client import McpClient
from remefs.errors import RemefsError

AGENTS: tuple[Agent, ...] = (ClaudeCode(), AgentsMd(), McpClient())


def parse_event(given: Any) -> tuple[Agent, HookEvent]:
    """A hook's JSON, as read by the first agent that knows it."""
    fields = {key: value for key, value in given.items() if isinstance(value, str)} if isinstance(given, dict) else {}
    for agent in AGENTS:
        if event := agent.parse_event(fields):
            return agent, event
    raise RemefsError(f"hook_event_name is none of {', '.join(name for agent in AGENTS for name in agent.events)}")
