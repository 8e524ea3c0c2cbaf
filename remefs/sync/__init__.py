"""Keeps replicas alike through a store: they exchange journals, and plain files mirror the result."""
