"""Long-term memory for AI agents, as a mounted folder of Markdown."""
