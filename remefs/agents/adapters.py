"""The agents that remefs can be connected to."""

from typing import Any

from remefs.agents.agents_md import AgentsMd
from remefs.agents.base import Agent, CodingAgent, HookEvent
from remefs.agents.claude_code import ClaudeCode
from remefs.agents.codex import Codex
from remefs.agents.cursor import Cursor
from remefs.agents.gemini import Gemini
from remefs.agents.mcp_client import McpClient
from remefs.agents.plugins import OpenClaw, Opencode
from remefs.errors import RemefsError

CODING_AGENTS: dict[str, CodingAgent] = {
    agent.name: agent for agent in (ClaudeCode(), Codex(), Gemini(), Opencode(), Cursor(), OpenClaw())
}
AGENTS: dict[str, Agent] = {agent.name: agent for agent in (*CODING_AGENTS.values(), AgentsMd(), McpClient())}


def parse_event(given: Any, name: str = ClaudeCode.name) -> tuple[CodingAgent, HookEvent]:
    """A hook's JSON, as the agent of that `name` means it."""
    agent, fields = CODING_AGENTS[name], given if isinstance(given, dict) else {}
    if event := agent.parse_event(fields):
        return agent, event
    raise RemefsError(f"hook_event_name is none of {', '.join(agent.events)}")
