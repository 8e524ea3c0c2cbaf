"""The virtual paths, as plain functions of a path."""
