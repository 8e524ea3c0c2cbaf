"""Clear old files out of `mem_session/`."""

import contextlib
import os
import stat

from remefs.layout import SCRATCH, parent
from remefs.vault.changes import Change
from remefs.vault.folder import ABSENT
from remefs.vault.vault import Vault


def clear_scratch(vault: Vault, before: float) -> list[OSError]:
    """Remove the files last written before that time, and the folders that this empties. Returns what failed."""
    top, failures = vault.folder.find(SCRATCH), []
    for path, status in list(vault.folder.walk(SCRATCH, lambda _: True)) if top and stat.S_ISDIR(top.st_mode) else ():
        try:
            # A placeholder keeps the folder in Git.
            if status.st_mtime < before and path not in (f"{SCRATCH}/.gitkeep", f"{SCRATCH}/.gitignore"):
                _remove(vault, path, before)
        except ABSENT:
            continue
        except OSError as error:
            failures.append(OSError(error.errno, error.strerror, path))
    return failures


def _remove(vault: Vault, path: str, before: float) -> None:
    with vault.lock, vault.folder.place(path) as (fd, name):
        status = os.stat(name, dir_fd=fd, follow_symlinks=False)
        if status.st_mtime >= before or vault.has_writer(path):
            return
        os.unlink(name, dir_fd=fd)
    vault.changes.publish(Change(path, outside=True, removed=True))
    with contextlib.suppress(OSError):  # The first folder that still holds something ends it.
        while (path := parent(path)) != SCRATCH:
            with vault.folder.place(path) as (fd, name):
                os.rmdir(name, dir_fd=fd)
            vault.changes.publish(Change(path, folder=True, outside=True, removed=True))
