"""The experiments behind docs/learning.md."""
