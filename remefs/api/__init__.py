"""The desk: every operation that the Python API, MCP, HTTP and Studio offer, as JSON in and JSON out.

Each is a function of a `Visit`, which holds what the caller may see and do. So the adapters hold no rules.
"""
