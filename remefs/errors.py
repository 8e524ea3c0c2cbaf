"""Errors that are shown to people. A message names the thing, the cause and the next step."""


class RemefsError(Exception):
    """Something that the user can put right."""


class VaultBusy(RemefsError):
    """Another process owns the vault."""


class ModelUnavailable(RemefsError):
    """A model cannot be had or does not answer. Work that needs it pauses."""


class Unreadable(RemefsError):
    """A file is stored, but holds no text that can be indexed."""


def cause(error: BaseException) -> str:
    """One short line that says what went wrong."""
    text = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
    return " ".join(text.split())[:300] or type(error).__name__
