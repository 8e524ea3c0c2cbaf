"""Set other agents up to use a vault, and answer their hooks."""
