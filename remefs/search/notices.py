"""What a reader should know before trusting a reply."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Notice:
    """One line above a reply's hits."""

    text: str
    for_limited: str = ""
    """In place of `text` for a caller who sees only some folders, if that may count or name other files."""
    guess: str = ""
    """The vault's word that was searched in place of a typo. It may be one that a mask hides."""


WEAK = Notice("The matches are weak: the vault may not hold the answer.")
UNTOLD = Notice("The matches are weak: they are near the subject, but may not tell what was asked.")


def incomplete(reason: str) -> Notice:
    return Notice(f"This reply may be incomplete: {reason}.", for_limited="This reply may be incomplete.")
