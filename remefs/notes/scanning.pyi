from collections.abc import Callable

class Chunks:
    def __init__(self, convert: Callable[[str], tuple[str, bytes]]) -> None: ...
    def map(self, text: str) -> tuple[str, bytes]:
        """What `convert` makes of each chunk: the texts with spaces between them, and the bytes joined."""

def count_names(text: str) -> int:
    """The words that start with a capital or a quotation mark in the middle of a sentence."""

def may_hide_terms(text: str) -> bool:
    """False if there is no camelCase, no two numbers side by side, no vowel mark and no digit but 0 to 9."""
