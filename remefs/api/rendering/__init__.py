"""A file as a person reads it: a tree of plain data, so that no page ever has to parse a note's HTML."""

from typing import Any

Block = dict[str, Any]
