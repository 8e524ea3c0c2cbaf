"""What remefs knows of language: the `Language` interface, its `rules`, and text tools that need no model."""
