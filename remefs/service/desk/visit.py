"""One caller's view of a vault."""

import contextlib
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from remefs.errors import Conflict, NotAllowed, NotFound, RemefsError
from remefs.journal.checkout import Moved
from remefs.memory.changeset import Changeset
from remefs.recall.reply import Reply
from remefs.service.grant import Grant
from remefs.service.past import Past
from remefs.service.service import Service
from remefs.vault.changes import Writer
from remefs.vault.curtain import Curtain
from remefs.vault.layout import holds_memory, is_safe, is_temporary, parent

_FIRST_INDEX = 60.0


@dataclass(frozen=True, slots=True)
class Visit:
    service: Service
    grant: Grant
    by: Writer

    @property
    def curtain(self) -> Curtain:
        return Curtain(self.grant.folders)

    @property
    def past(self) -> Past:
        return Past(self.service.archive, self.curtain)

    def shows(self, path: str) -> bool:
        """Dot-folders such as `.git`, and remefs's own state, are no part of the memory."""
        inside = holds_memory(parent(path)) or path.startswith("mem_session/")
        return is_safe(path) and inside and self.curtain.shows(path)

    def path(self, path: str) -> str:
        """What may not be seen is as good as absent."""
        if not self.shows(path):
            raise NotFound(f"there is no {path[:200]!r} in the vault; give a path from its root")
        return path

    def path_to_write(self, path: str) -> str:
        if not self.shows(path) or not holds_memory(parent(path)) or is_temporary(path.rpartition("/")[2]):
            raise NotAllowed(f"{path[:200]!r} is not a place where this caller may keep a note")
        return path

    def require_all(self, what: str) -> None:
        if self.grant.folders:
            raise NotAllowed(f"{what} reaches the whole vault, and this caller is limited to some folders")

    def search(self, text: str, options: Iterable[tuple[str, str]], *, explain: bool) -> Reply:
        # A program that has only just opened the vault must not take it for empty.
        deadline = time.monotonic() + _FIRST_INDEX * (not self.service.mountpoint)
        while not self.service.finder.has_caught_up and time.monotonic() < deadline:
            time.sleep(0.01)
        reply = self.service.search(text, options, explain=explain, only=self.grant.folders)
        if reply.error:
            raise RemefsError(reply.mask(reply.error))
        return reply

    @contextlib.contextmanager
    def changing(self) -> Iterator[Changeset]:
        archive = self.service.archive
        with archive.explaining():
            yield (changeset := Changeset(archive.checkout))
            try:
                with archive.taking_in:
                    changeset.commit(self.by)
            except Moved as error:
                raise Conflict(str(error)) from None
