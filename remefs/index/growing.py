"""What is kept of the last reading of a file, so that only its end is read again if it grows."""

import hashlib
from dataclasses import dataclass, field, replace
from datetime import date

from remefs.index.blocks import Drafted, draft_blocks
from remefs.index.catalog import Entry
from remefs.index.names import name_codes
from remefs.index.tail import Held
from remefs.notes.encoding import is_plain_utf8
from remefs.notes.growing import Stop, first_stop, read_on

_DRAFTED_BLOCK = 16 << 10


@dataclass(frozen=True)
class _Mark:
    """A stop whose splitter has let go of the passages in finished blocks."""

    stop: Stop
    position: int = 0
    """How many blocks those are."""


@dataclass
class Reading:
    """Its bytes are compared with the file's each time, so an edit is never taken for an append."""

    data: bytes = b""
    hashed: "hashlib._Hash" = field(default_factory=hashlib.sha256)
    digest: bytes | None = None
    """Its entry's. If the catalog has another, that entry was not stored."""
    day: date | None = None
    drafted: Drafted = field(default_factory=Drafted)
    held: Held = field(default_factory=Held)
    marks: list[_Mark] = field(default_factory=list)
    tags: tuple[str, ...] = ()
    names: list[bytes] = field(default_factory=list)

    @property
    def weight(self) -> int:
        """Roughly the bytes that it holds."""
        return len(self.data) + _DRAFTED_BLOCK * len(self.drafted.blocks)

    def move_to(self, data: bytes, day: date, stored: bytes | None) -> bool:
        """Take the file as it is now. Returns whether it is what the catalog has, or that and more."""
        grew, above = data.startswith(self.data), memoryview(self.data)
        holds = stored is not None and (stored, day) == (self.digest, self.day)
        self.marks = [mark for mark in self.marks if holds and (grew or data.startswith(above[: mark.stop.size]))]
        self.held = self.held if grew else Held()
        self.hashed = self.hashed if grew else hashlib.sha256()
        self.hashed.update(memoryview(data)[len(above) if grew else 0 :])
        self.data, self.day, self.digest = data, day, None
        return grew and holds

    def note_entry(self, path: str, day: date) -> Entry | None:
        """Of a note, from the last mark that still holds. None if it must be read whole."""
        marks, self.marks = self.marks, []
        if marks and is_plain_utf8(self.data[marks[-1].stop.size :]) and (entry := self._from(marks[-1], path, day)):
            self.marks = [mark for mark in marks[:1] if len(marks) > 1 and len(self.marks) < 2] + self.marks
            return entry
        stop = first_stop(path, self.data) if b"\n" in self.data and is_plain_utf8(self.data) else None
        return self._from(_Mark(stop), path, day) if stop else None

    def _from(self, mark: _Mark, path: str, day: date) -> Entry | None:
        if not (found := read_on(path, self.data, mark.stop)):
            return None
        note, stops = found
        if mark.position and note.tags != self.tags:  # Every block has them.
            return None
        blocks = draft_blocks(note, day, self.drafted)
        if not mark.position:
            self.tags, self.names = note.tags, name_codes((*note.names, *note.passages[0].headings[:1]))
        firsts = [run[0] for run, _, _ in self.drafted.blocks]
        for stop in stops:
            splitter, finished = stop.splitter.since_last_of(firsts)
            self.marks.append(_Mark(replace(stop, splitter=splitter), mark.position + finished))
        self.marks = self.marks or ([mark] if mark.stop.splitter.has_begun else [])
        names = self.names if blocks or not note.lasting else []
        first_line = mark.stop.lines + 1 if mark.stop.splitter.has_begun else 0
        return Entry("", None, blocks, note.links, note.tags, note.problem, names, mark.position, first_line=first_line)
