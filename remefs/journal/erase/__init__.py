"""Erasing: one pure rewrite, which every replica applies to every version that it has."""
