"""Where a vault's state lives, its format version, and the lock that makes one process its owner."""

import contextlib
import errno
import fcntl
import json
import os
from collections.abc import Mapping
from pathlib import Path

from remefs.errors import OutOfReach, RemefsError, VaultBusy, cause
from remefs.layout import DERIVED, LOCAL, METADATA, STATE

FORMAT = 2
_OF_ONE_MOUNT = ("only", "preset", "chat")


class Home:
    def __init__(self, root: Path, *, read_only: bool = False, create: bool = False, state: Path | None = None) -> None:
        """With `state`, the vault is only read, and that folder holds what would be kept in it."""
        if create:
            root.mkdir(parents=True, exist_ok=True)
        self.root = root
        self.local, self.derived = root / LOCAL, root / DERIVED
        self._lock: int | None = None
        if state:
            self.local, self.derived = state / "local", state / "index"
        elif not self.local.is_dir() or not os.access(self.local, os.W_OK) and not os.access(root, os.W_OK):
            # A folder that may not be written keeps its state in the user's cache.
            import hashlib

            from platformdirs import user_cache_path

            aside = user_cache_path("remefs") / "vaults" / hashlib.sha256(os.fsencode(root)).hexdigest()[:16]
            if read_only or not os.access(root, os.W_OK):
                self.local, self.derived = aside / "local", aside / "index"
        self.socket = self.local / "socket"
        self.log = self.local / "log"

    @property
    def in_vault(self) -> bool:
        return self.local == self.root / LOCAL

    def acquire(self) -> None:
        """Become the owner, or raise `VaultBusy`. The lock ends with the process, however that ends."""
        for name in (STATE, LOCAL, METADATA, DERIVED):
            if self.in_vault and (self.root / name).is_symlink():
                raise RemefsError(f"{self.root / name} is a symlink, and remefs keeps state there; make it a folder")
        try:
            make_ignored_folder(self.local)
            lock = os.open(self.local / "lock", os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        except OSError as error:
            kind = OutOfReach if error.errno in (errno.EPERM, errno.EACCES, errno.EROFS) else RemefsError
            raise kind(f"cannot use {self.local}: {cause(error)}") from None
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._check_format()
        except BaseException as error:
            os.close(lock)
            if isinstance(error, BlockingIOError):
                raise VaultBusy(f"{self.root} is in use by another remefs process") from None
            raise
        self._lock = lock

    def release(self) -> None:
        if self._lock is not None:
            self.hand_back()
            os.close(self._lock)
            self._lock = None

    def hand_back(self) -> None:
        """When root serves someone else's vault, leave the state theirs, so that they can open it too."""
        owner = self.root.stat()
        if os.geteuid() != 0 or owner.st_uid == 0 or not self.in_vault:
            return
        for top in (self.root / STATE, self.derived):
            with contextlib.suppress(OSError):
                for _, _, files, fd in os.fwalk(top):
                    os.fchown(fd, owner.st_uid, owner.st_gid)
                    for name in files:
                        if os.stat(name, dir_fd=fd, follow_symlinks=False).st_nlink == 1:
                            os.chown(name, owner.st_uid, owner.st_gid, dir_fd=fd, follow_symlinks=False)

    def remembered_options(self) -> dict[str, str]:
        """The settings that the last mount was given, which commands go on using once it has ended."""
        return remembered_options(self.local)

    def remember_options(self, options: Mapping[str, str]) -> None:
        options = {key: value for key, value in options.items() if key not in _OF_ONE_MOUNT}
        if options != self.remembered_options():
            with contextlib.suppress(OSError):  # A full disk must not stop a mount.
                write_state(self.local / "options.json", json.dumps(dict(options)))

    def remember_remote(self, remote: str) -> None:
        self.remember_options(self.remembered_options() | {"remote": remote})

    def leave_last_words(self, words: str) -> None:
        """For `remefs umount` to pass on, since a daemon has no terminal."""
        with contextlib.suppress(OSError):
            (self.local / "last-words").unlink(missing_ok=True)
            if words:
                write_state(self.local / "last-words", words)

    def take_last_words(self) -> str:
        try:
            return (self.local / "last-words").read_text(errors="replace")
        except OSError:
            return ""
        finally:
            self.leave_last_words("")

    def _check_format(self) -> None:
        file = self.local / "format"
        found = file.read_text("utf-8-sig", "replace").strip() if file.exists() else ""
        # Every release writes a number, so anything else is new or damaged. Each part upgrades its own files.
        if found == "1" or not (found.isascii() and found.isdecimal()):
            with contextlib.suppress(OSError):  # A full disk must not stop a mount.
                write_state(file, f"{FORMAT}\n")
        elif found != str(FORMAT):
            raise RemefsError(f"{file} says format {found[:20]}, and this remefs reads {FORMAT}; upgrade remefs")


def remembered_options(local: Path) -> dict[str, str]:
    try:
        options = dict(json.loads((local / "options.json").read_text()))
        return {key: value for key, value in options.items() if key.lower() not in _OF_ONE_MOUNT}
    except (OSError, ValueError, TypeError):
        return {}


def make_ignored_folder(folder: Path) -> None:
    """A folder for this user alone, which Git leaves out."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    if folder.stat().st_mode & 0o077:  # As after a restore from a zip, which keeps no modes.
        with contextlib.suppress(PermissionError):
            folder.chmod(0o700)
    if not (folder / ".gitignore").exists():
        write_state(folder / ".gitignore", "*\n")


def write_state(file: Path, text: str) -> None:
    draft = file.with_name(f"{file.name}.{os.getpid()}.new")
    draft.unlink(missing_ok=True)
    try:
        with draft.open("x") as out:
            out.write(text)
            out.flush()
            os.fsync(out.fileno())
        draft.replace(file)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
