"""Clients for models, local and OpenAI-compatible."""
