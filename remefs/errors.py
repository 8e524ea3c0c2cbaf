"""Errors that are shown to people. A message names the thing, the cause and the next step."""

import sys


class RemefsError(Exception):
    """Something that the user can put right."""


class NotFound(RemefsError):
    """There is no such file, change or operation, or the caller may not see it."""


class NotAllowed(RemefsError):
    """The caller's token or limits forbid it."""


class Conflict(RemefsError):
    """The file has changed since it was read. Nothing was written."""


class VaultBusy(RemefsError):
    """Another process owns the vault."""


class OutOfReach(RemefsError):
    """This process may not use the vault's state or its owner's socket, as in a sandbox."""


class ModelUnavailable(RemefsError):
    """A model cannot be had or does not answer. Work that needs it pauses."""


class Unreadable(RemefsError):
    """A file is stored, but holds no text that can be indexed."""


def refuse_windows() -> None:
    """Call it before anything that locks or opens a vault is imported."""
    if sys.platform == "win32":
        raise RemefsError("Windows lacks the locks and sockets that remefs needs; run it in WSL 2 (`wsl --install`)")


class Unreachable(RemefsError):
    """The bucket cannot be used now."""


def kind_of(error: RemefsError) -> str:
    """The name by which another process knows it."""
    return next((kind.__name__ for kind in (NotFound, NotAllowed, Conflict) if isinstance(error, kind)), "")


def of_kind(name: str, message: str) -> RemefsError:
    return next((kind for kind in (NotFound, NotAllowed, Conflict) if kind.__name__ == name), RemefsError)(message)


def cause(error: BaseException) -> str:
    """One short line that says what went wrong."""
    text = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
    return " ".join(text.split())[:300] or type(error).__name__
