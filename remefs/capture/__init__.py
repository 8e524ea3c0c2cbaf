"""From transcripts and documents to cards."""
