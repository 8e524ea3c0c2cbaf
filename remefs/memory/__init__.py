"""Capture: from transcripts and documents to cards whose statements link to their evidence."""
