"""With `experience=shared`, each machine keeps a copy of its log where sync takes it to the others."""

import contextlib
import secrets
import sqlite3
from collections.abc import Iterator

from remefs.errors import RemefsError, Unreadable
from remefs.experience.log import Log
from remefs.journal.archive import Archive
from remefs.journal.changeset import Changeset
from remefs.journal.versions import CAPTURE
from remefs.layout import EXPERIENCE, LOCAL
from remefs.notes.encoding import decode
from remefs.vault.changes import Author
from remefs.vault.folder import Folder
from remefs.vault.modes import Provenance

_NAME = "experience file"


class Sharing:
    def __init__(self, folder: Folder, archive: Archive, log: Log) -> None:
        self._folder = folder
        self._archive = archive
        self._log = log
        self._published = -1

    def publish(self) -> None:
        """If it cannot be done now, the next call does it."""
        archive = self._archive
        with contextlib.suppress(RemefsError, OSError, sqlite3.Error), archive.taking_in:
            self._log.flush()
            if (writes := self._log.writes) != self._published and not archive.eraser.unfinished:
                if lines := self._log.lines():
                    if not archive.journal.get(_NAME):
                        archive.journal.set(_NAME, 1 + secrets.randbits(48))
                    changeset = Changeset(archive.checkout)
                    changeset.write(self._own(), "".join(f"{line}\n" for line in lines))
                    (provenance := Provenance(self._folder)).add(self._own(), [LOCAL])
                    changeset.commit(Author("", CAPTURE), provenance)  # So that a bare undo passes over it.
                self._published = writes

    def others(self) -> Iterator[list[str]]:
        """The lines of each other machine's log."""
        for path in sorted(f"{EXPERIENCE}/{entry.name}" for entry in self._folder.entries(EXPERIENCE)):
            if path != self._own() and path.endswith(".jsonl"):
                with contextlib.suppress(OSError, Unreadable):
                    yield decode(self._folder.read(path)).split("\n")

    def _own(self) -> str:
        return f"{EXPERIENCE}/{self._archive.journal.get(_NAME) or 0:012x}.jsonl"
