"""Which spaces have work to do. The journal and the main index tell, so no space is opened to find out."""

import json
import os
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple, cast

from remefs.app.memory import Rooted
from remefs.config.settings import Settings
from remefs.dream import proposals
from remefs.dream.ledger import ChangedFiles
from remefs.dream.upkeep import ClaimUsage, end_of, may_expire
from remefs.journal.archive import Archive
from remefs.journal.journal import under
from remefs.journal.subarchive import SubArchive, SubJournal
from remefs.layout import MARKER, SPACES, STATE, is_under, parent, pictured_source
from remefs.notes.claims import Claim
from remefs.spaces import Space

CAPTURED, FOLDED, DREAMT = "spaces captured", "spaces folded", "spaces dreamt"
"""The names of the places in history that are saved."""
_VERSIONS = "SELECT n, path, own, time FROM versions WHERE n > ? AND n <= ? AND +path > ? AND +path < ? ORDER BY n"
_FILES = "SELECT count(*) FROM files WHERE path > ? AND path < ? AND digest IS NOT NULL AND instr(path, ?)"


class Written(NamedTuple):
    """A version of a space's file."""

    n: int
    space: Space
    path: str
    """Within the space."""
    own: bool
    time: float


class SpaceChanges:
    """Reads the whole vault's history. A place in it is a version's number."""

    def __init__(self, whole: Rooted) -> None:
        self._whole = whole
        self._journal = whole.archive.journal

    def latest(self) -> int:
        return int(self._journal.value("SELECT max(n) FROM versions") or 0)

    def between(self, after: int, last: int) -> Iterator[Written]:
        for n, stored, own, time in self._journal.rows(_VERSIONS, after, last, *under(SPACES)):
            space = Space.of(path := os.fsdecode(stored))
            inner = space.inner(path) if space else None
            # A source has more to say once its pictures have been read.
            if inner and not is_under(inner := pictured_source(inner) or inner, STATE):
                yield Written(n, space, inner, bool(own), time)

    def place(self, name: str) -> int:
        """As it was saved, or the beginning if that version has since been erased."""
        n, version = json.loads(self._journal.get(name) or "[0, null]")
        return int(n) if version == self.id_at(n) else 0

    def save_place(self, name: str, n: int) -> None:
        n = self._journal.value("SELECT max(n) FROM versions WHERE n <= ?", n) or 0
        if (memo := json.dumps([n, self.id_at(n)])) != self._journal.get(name):
            self._journal.set(name, memo)

    def id_at(self, n: int) -> str | None:
        return cast(str | None, self._journal.value("SELECT id FROM versions WHERE n = ?", n))

    def is_undreamt(self, space: Space, *, fold: bool) -> bool:
        """Whether a file has changed since its last dream, or fold, other than by that."""
        files = ChangedFiles(cast(Archive, SubArchive(self._whole.archive, space)), fold=fold)
        return any(not is_under(path, STATE) for path in files.paths)

    def is_arriving(self, space: Space) -> bool:
        return bool(SubJournal(self._journal, space).value("SELECT 1 FROM unsettled"))

    def with_expiring_claims(self, settings: Settings, today: date) -> set[Space]:
        def ends(space: Space, claim: Claim) -> bool:
            return bool(end_of(claim, settings, today, ClaimUsage(SubJournal(self._journal, space))))

        old = self._whole.engine.read(lambda store: may_expire(store.catalog.claims, settings, today))
        return {space for path, _, claim in old if (space := Space.of(path)) and ends(space, claim)}

    def counts(self) -> tuple[int, int]:
        """Of spaces, and of the proposals that wait in them."""
        parts = f"/{MARKER}", f"/{parent(proposals.path_of('any'))}/"
        spaces, waiting = (self._journal.value(_FILES, *under(SPACES), part.encode()) for part in parts)
        return spaces, waiting
