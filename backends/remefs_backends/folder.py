"""A store in a plain folder, such as one on a NAS."""

import contextlib
import errno
import os
import secrets
import shutil
import stat
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from remefs_backends.store import ABSENT, Changed, Entry, Refused, StoreError

_TAG = "user.remefs"
_DRAFT = ".remefs-draft-"
_ABOUT_THE_KEY = (errno.ENOTDIR, errno.EISDIR, errno.EEXIST, errno.ENAMETOOLONG, errno.EINVAL, errno.EILSEQ)


class FolderStore:
    """A condition is checked just before the rename that publishes a file, which is not quite atomic."""

    def __init__(self, root: Path) -> None:
        self.name = str(root)
        self._root = root

    @property
    def keeps_tags(self) -> bool:
        try:
            os.getxattr(self._root, _TAG)
        except (OSError, AttributeError) as error:
            return getattr(error, "errno", None) == errno.ENODATA
        return True

    def list(self, prefix: str) -> Iterator[Entry]:
        with self._errors():
            folders = [prefix] if not prefix or self._is_plain(prefix) else []
            while folders:
                folder = folders.pop()
                # A drive's own folders, such as lost+found, are closed to its users.
                closed = () if folder == prefix else (PermissionError,)
                with (
                    contextlib.suppress(FileNotFoundError, NotADirectoryError, *closed),
                    os.scandir(self._root / folder) as found,
                ):
                    for entry in found:
                        if entry.is_dir(follow_symlinks=False):
                            folders.append(f"{folder}{entry.name}/")
                        elif entry.is_file(follow_symlinks=False) and not entry.name.startswith(_DRAFT):
                            with contextlib.suppress(FileNotFoundError):
                                yield _entry(folder + entry.name, entry.stat())

    def head(self, key: str) -> Entry | None:
        with self._errors(), contextlib.suppress(FileNotFoundError, NotADirectoryError):
            status = self._file(key).lstat()
            return _entry(key, status) if stat.S_ISREG(status.st_mode) else None
        return None

    def get(self, key: str, into: IO[bytes]) -> Entry | None:
        if self.head(key) is None:
            return None
        with self._errors(errno.EACCES), contextlib.suppress(FileNotFoundError), self._file(key).open("rb") as file:
            entry = _entry(key, os.fstat(file.fileno()))
            shutil.copyfileobj(file, into)
            with contextlib.suppress(OSError, AttributeError):
                entry = entry._replace(tag=os.getxattr(file.fileno(), _TAG).decode(errors="replace"))
            return entry
        return None

    def put(
        self, key: str, data: IO[bytes], *, tag: str | None = None, mode: int = 0o666, expect: str | None = None
    ) -> str:
        with self._errors():
            file = self._file(key)
            file.parent.mkdir(parents=True, exist_ok=True)
            draft = file.with_name(_DRAFT + secrets.token_hex(8))
            try:
                with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode & 0o666 | 0o600), "wb") as out:
                    shutil.copyfileobj(data, out)
                    out.flush()
                    if tag:
                        with contextlib.suppress(OSError, AttributeError):
                            os.setxattr(out.fileno(), _TAG, tag.encode())
                    os.fsync(out.fileno())
                written = _date_after(draft, file)
                self._check(key, expect)
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)
            _flush_folder(file.parent)
            return _entry(key, written).etag

    def delete(self, key: str, *, expect: str | None = None) -> None:
        if self.head(key) is None:
            return
        with self._errors():
            self._check(key, expect)
            self._file(key).unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            for folder in Path(key).parents[:-1]:
                (self._root / folder).rmdir()

    def restrict(self, key: str, mode: int) -> None:
        # Another user's file is that user's replica's to mend, and some shares have no modes.
        with self._errors(), contextlib.suppress(OSError):
            if self.head(key):
                self._file(key).chmod(mode)

    def purge(self, wanted: Callable[[str], bool]) -> None:
        """A writer that was killed leaves its draft, of a key that cannot be told. One that is at work tries again."""
        with self._errors():
            for folder, _, names in os.walk(self._root):
                for name in (name for name in names if name.startswith(_DRAFT)):
                    Path(folder, name).unlink(missing_ok=True)

    def _check(self, key: str, expect: str | None) -> None:
        if expect is not None and (found.etag if (found := self.head(key)) else ABSENT) != expect:
            raise Changed(key)

    def _file(self, key: str) -> Path:
        if {"", ".", ".."} & set(key.split("/")) or "\0" in key or not self._is_plain(key):
            raise Refused(f"{key!r} leads out of {self.name}")
        return self._root / key

    def _is_plain(self, key: str) -> bool:
        folders = key.split("/")[:-1]
        return not any(self._root.joinpath(*folders[: n + 1]).is_symlink() for n in range(len(folders)))

    @contextlib.contextmanager
    def _errors(self, *also_about_the_key: int) -> Iterator[None]:
        try:
            if not self._root.is_dir():
                raise StoreError(f"the folder {self.name} does not exist; create it, or mount the drive that holds it")
            yield
        except OSError as error:
            kind = Refused if error.errno in (*_ABOUT_THE_KEY, *also_about_the_key) else StoreError
            raise kind(f"{error.filename or self.name}: {error.strerror}") from None


def _date_after(draft: Path, old: Path) -> os.stat_result:
    """An ETag is a size and a time, and a file system's clock may tick only every two seconds."""
    with contextlib.suppress(FileNotFoundError, PermissionError):
        last = old.lstat().st_mtime_ns
        for step in (10**3, 10**7, 2 * 10**9):
            if draft.stat().st_mtime_ns <= last:
                os.utime(draft, ns=(last + step, last + step))
    return draft.stat()


def _flush_folder(folder: Path) -> None:
    """So that a file that was reported as written is still there after a power cut. Not every share allows it."""
    with contextlib.suppress(OSError):
        fd = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(fd)
        finally:
            os.close(fd)


def _entry(key: str, status: os.stat_result) -> Entry:
    # Inode numbers are left out: machines that share a network folder need not agree on them.
    return Entry(key, f"{status.st_size}-{status.st_mtime_ns}", status.st_size, mode=status.st_mode & 0o777)
