"""The hashes that capture and the dream keep of words, for an erase to find."""

import contextlib
from collections.abc import Iterator

from remefs.dream.units import keys_of_line
from remefs.errors import Unreadable
from remefs.index.reader import Reader
from remefs.journal.erase.keys import WordHashes
from remefs.layout import is_safe
from remefs.memory.sources import read_remarks
from remefs.vault.folder import Folder


class MemoryHashes(WordHashes):
    def __init__(self, folder: Folder, reader: Reader) -> None:
        self._folder = folder
        self._reader = reader

    def of_turns(self, source: str) -> Iterator[tuple[str, int, int]]:
        if is_safe(source):
            with contextlib.suppress(OSError, Unreadable), self._folder.reader(source) as file:
                yield from ((turn.key, *turn.lines) for turn in read_remarks(source, file, self._reader, (0, 1)))

    def of_statement(self, card: str, line: str) -> set[str]:
        return keys_of_line(card, line)
