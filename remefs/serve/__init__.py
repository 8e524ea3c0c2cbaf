"""Adapters that answer over a network or a pipe: HTTP, Studio and MCP."""
