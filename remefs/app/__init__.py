"""The one owner of a vault, and the way other processes reach it."""
