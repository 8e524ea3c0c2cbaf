"""What remefs knows of language."""
