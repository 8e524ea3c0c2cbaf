"""A vault's passages as a reply shows them, found by their lines or by their marks."""

import functools

from remefs.errors import Unreadable
from remefs.experience.cases import letters
from remefs.experience.events import mark_of
from remefs.index.claim_notes import searched_passages, without_id
from remefs.index.reader import Reader
from remefs.journal.journal import Journal
from remefs.layout import is_indexed, is_safe
from remefs.notes.passages import Passage

_MOST_RENAMES = 8


class Passages:
    """Looks up the passages of notes. It remembers files, so it is for one job."""

    def __init__(self, reader: Reader, journal: Journal) -> None:
        self._reader = reader
        self._journal = journal
        self.of = functools.lru_cache(64)(self._read)
        self._marked = functools.lru_cache(1024)(self._by_mark)

    def on(self, path: str, first: int, last: int) -> list[Passage]:
        return [passage for passage in self.of(path) if passage.start_line <= last and passage.end_line >= first]

    def find(self, path: str, mark: int) -> tuple[str, str] | None:
        """Its path and its text now, if its words still stand."""
        for _ in range(_MOST_RENAMES):
            if text := self._marked(path).get(mark):
                return path, text
            links = [head.link for head in self._journal.heads(path) if head.link and not head.digest]
            if not (links and (arrived := self._journal.version(links[0]))):
                break
            path = arrived.path
        return None

    def _by_mark(self, path: str) -> dict[int, str]:
        return {mark_of(passage.text): without_id(passage.text) for passage in self.of(path)}

    def _read(self, path: str) -> list[Passage]:
        if not (is_safe(path) and is_indexed(path)):  # Another machine's log may name anything.
            return []
        try:
            note = self._reader.note(path)
        except (OSError, Unreadable):
            return []
        own, echoes = searched_passages(note) if note.lasting else (note.passages, [])
        return [passage for passage in (*own, *echoes) if letters(passage.text)]
