"""The log of use, and what is tried and learned from it, wired to a vault."""
