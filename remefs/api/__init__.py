"""Every operation on a vault. The mount, the commands, Python, MCP and HTTP all call these, and hold no rules.

`operations.py` is the table. Each operation is a function of a `Request`, which says who asks and what they may do.
"""
