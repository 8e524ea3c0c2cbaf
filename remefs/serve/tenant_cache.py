"""A server's copies of the tenants in a bucket."""

import contextlib
import fcntl
import hashlib
import os
import secrets
import shutil
import threading
from pathlib import Path

from remefs.errors import RemefsError, cause
from remefs.vault.home import make_ignored_folder, write_state


class TenantCache:
    """Deletes the closed copies that have been unused longest, but only those that hold nothing unsent.

    A copy is a folder with `vault/`, `tenant` (its key), `fetched` (once it has been whole) and `sent` (its size).
    """

    def __init__(self, place: Path, url: str, size: int) -> None:
        self.root = place / _hashed(url)
        self._size, self._trash = size, self.root / "trash"
        self._turn = threading.Lock()
        try:
            make_ignored_folder(self.root)
            self._lock = (self.root / "lock").open("w")
        except OSError as error:
            raise RemefsError(f"cannot use {place} as a cache: {cause(error)}") from None
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._lock.close()
            raise RemefsError(f"another server of {url} uses the cache {place}; give each its own --cache") from None
        self._trash.mkdir(exist_ok=True)
        self._spare: dict[Path, int] = {}
        for file in sorted(self.root.glob("*/sent"), key=os.path.getmtime):
            with contextlib.suppress(ValueError):
                self._spare[file.parent] = int(file.read_text())
        self._keys = {file.parent: file.read_text() for file in self.root.glob("*/tenant")}
        self.unsent = {key for copy, key in self._keys.items() if copy not in self._spare}
        """The closed copies that may hold what the bucket lacks, as after a crash."""
        self._trim()

    def vault(self, key: str) -> Path:
        return self._copy(key) / "vault"

    def take(self, key: str) -> Path:
        """The vault's folder, which stays until it is given back."""
        copy = self._copy(key)
        with self._turn:
            self._spare.pop(copy, None)
            self._keys[copy] = key
            self.unsent.discard(key)
            (copy / "sent").unlink(missing_ok=True)
        self.vault(key).mkdir(parents=True, exist_ok=True)
        write_state(copy / "tenant", key)
        return self.vault(key)

    def give_back(self, key: str, *, sent: bool) -> None:
        if not sent:
            self.unsent.add(key)
            return
        copy = self._copy(key)
        size = sum(path.lstat().st_blocks * 512 for path in copy.rglob("*"))
        write_state(copy / "sent", str(size))
        with self._turn:
            self._spare[copy] = size
        self._trim()

    def keys(self) -> set[str]:
        with self._turn:
            return set(self._keys.values())

    def drop(self, key: str) -> None:
        """Delete a copy, even one with unsent changes, unless it is open."""
        with self._turn:
            if key in self.unsent or self._copy(key) in self._spare:
                self.unsent.discard(key)
                self._discard(self._copy(key))
        self._trim()

    def is_fetched(self, key: str) -> bool:
        return (self._copy(key) / "fetched").exists()

    def note_fetched(self, key: str) -> None:
        (self._copy(key) / "fetched").touch()

    def close(self) -> None:
        self._lock.close()

    def _copy(self, key: str) -> Path:
        return self.root / _hashed(key)

    def _discard(self, copy: Path) -> None:
        self._spare.pop(copy, None)
        # In one step: sync would take the files that a half-deleted copy lacks for deletions.
        with contextlib.suppress(FileNotFoundError):
            copy.rename(self._trash / secrets.token_hex(8))
        self._keys.pop(copy, None)

    def _trim(self) -> None:
        with self._turn:
            excess = sum(self._spare.values()) - self._size
            while excess > 0:
                copy, size = next(iter(self._spare.items()))
                self._discard(copy)
                excess -= size
        for copy in self._trash.iterdir():
            shutil.rmtree(copy, ignore_errors=True)


def _hashed(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:32]
