"""What a later release stored is left alone, and the message says so."""

from remefs.errors import RemefsError


class NewerFormat(RemefsError):
    """It is not damaged, so it must be neither replaced nor guessed at."""


def refuse_newer(what: object, found: object, known: int) -> None:
    if isinstance(found, int) and found > known:
        raise NewerFormat(f"{what} has format {str(found)[:20]}, and this remefs reads {known}; upgrade remefs")
