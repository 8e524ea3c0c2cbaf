"""A module a group of measures. Each has `measure(bench)`, which yields rows, and a line in `GROUPS` of `__main__`."""
