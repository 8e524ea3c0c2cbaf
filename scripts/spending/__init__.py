"""Measure what the prompts cost."""
