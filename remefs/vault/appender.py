"""Append to a file as `echo >>` does through the mount, at a cost that does not grow with the file."""

import codecs
import os
import threading

from remefs.errors import RemefsError
from remefs.layout import parent
from remefs.vault.changes import Author, Change
from remefs.vault.folder import signature
from remefs.vault.installer import Installer
from remefs.vault.vault import Vault

_REMEMBERED = 256


class Appender:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self.turn = threading.Lock()
        self._known: dict[str, tuple[int, bytes]] = {}
        """By a file's signature, its count of line ends and its last bytes."""

    def append(self, path: str, text: str, by: Author) -> tuple[int, int] | None:
        """Returns the first and last new line, once they are on disk. None if the file is in another form."""
        vault, installer = self._vault, Installer(self._vault)
        with self.turn:
            if obstacle := installer.obstacle(path, ()):
                raise RemefsError(f"cannot write {path}: {obstacle}")
            installer.make_folder(parent(path))
            new = not vault.folder.find(path)
            fd, status = vault.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, by)
            try:
                if new:
                    above = vault.folder.stat(parent(path))
                    vault.give(path, above.st_uid, above.st_gid)
                if not (known := self._known.pop(signature(status), None) or _measure(fd)):
                    return None
                ends, tail = known
                if tail and not tail.endswith(b"\n"):
                    text = "\n" + text
                data = rest = text.replace("\n", "\r\n" if tail == b"\r\n" else "\n").encode()
                after = status
                while rest:
                    written, _, after = vault.write(fd, [path], 0, rest)
                    rest = rest[written:]
                os.fsync(fd)
            finally:
                vault.close_file(fd)
            if after.st_size == status.st_size + len(data):
                self._known[signature(after)] = ends + text.count("\n"), data[-2:]
                if len(self._known) > _REMEMBERED:
                    del self._known[next(iter(self._known))]
        vault.changes.publish(Change(path, outside=True, by=by))
        return ends + 1 + text.startswith("\n"), ends + text.count("\n")


def _measure(fd: int) -> tuple[int, bytes] | None:
    decoder, ends, offset, tail = codecs.getincrementaldecoder("utf-8")(), 0, 0, b""
    returns = False
    while chunk := os.pread(fd, 1 << 20, offset):
        try:
            # Only the start is judged, so that one torn line does not close a long transcript for good.
            if not offset and "\0" in decoder.decode(chunk):
                return None
        except UnicodeDecodeError:
            return None
        ends, offset, tail = ends + chunk.count(b"\n"), offset + len(chunk), (tail + chunk)[-2:]
        returns = returns or b"\r" in chunk
    return None if returns and not ends else (ends, tail)  # An LF would join the lines that end in CR alone.
