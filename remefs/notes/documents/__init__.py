"""Documents as Markdown text, made in a process with a cap on its time and memory."""

SCANS = "<!-- scanned pages: "
"""Starts the last line of a document's text, if some of its pages are only pictures."""

EDITION = 2
"""Raise it, and the catalog's format, when a reader's text changes. Saved texts are then made again, and the claims
that cite them are looked up in the new ones."""
