"""Documents as Markdown text, made in a process with a cap on its time and memory."""

SCANS = "<!-- scanned pages: "
"""Starts the last line of a document's text, if some of its pages are only pictures."""
