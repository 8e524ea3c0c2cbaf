"""The files of a vault, its lock, and the stream of changes to it."""
