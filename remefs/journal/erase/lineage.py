"""Scrub the versions of one path in turn.

A file that grows by appending has as many versions as appends. Of such a version only the new bytes are read, with
enough of the old lines before them to find a phrase that is wrapped. The result is that of scrubbing it whole.
"""

import io
import os
from typing import NamedTuple

from remefs.journal.contents import Contents
from remefs.journal.erase.lines import Lines, header_end, is_derived, is_generated
from remefs.journal.erase.order import Erasure
from remefs.journal.erase.phrase import shortest_reading
from remefs.journal.erase.scrub import Scrubbed, scrub
from remefs.notes.documents.convert import document_kind
from remefs.notes.encoding import decode, is_plain_utf8


class Step(NamedTuple):
    data: bytes
    left: Scrubbed
    skipped: int = 0
    """If not 0, `data` lacks so many lines, which fare as in the step before, and `left.data` adds to that step's."""


class Lineage:
    def __init__(self, contents: Contents, erasure: Erasure, path: str) -> None:
        """The erasure must get no new marks while this is in use."""
        self.lines = Lines(erasure, path)
        self._contents = contents
        self._erasure = erasure
        self._path = path
        self._digest = ""
        self._end, self._before_end = b"", 0
        """The last version, or its last lines and how many came before them."""
        self._left, self._stored, self._touched = io.BytesIO(), "", False

    def step(self, digest: str) -> Step:
        """Raises `ContentMissing`."""
        previous, self._digest = self._digest, ""
        added = self._contents.added(digest, previous) if previous else None
        if added is None or not (step := self._go_on(added)):
            self._end, self._before_end = self._contents.read(digest), 0
            step = Step(self._end, self._scrub(self._end))
            if step.left.data is None:
                return step
        self._digest = digest
        return step

    def store(self, digest: str, size: int) -> tuple[str, int] | None:
        """Keep what is left of a version. Returns its digest and size, or None if it goes whole."""
        data, left, skipped = self.step(digest)
        if left.data is None:
            return None
        grew = bool(skipped) and self._touched
        if skipped:
            self._left.seek(0, os.SEEK_END)
            self._left.write(left.data)
            self._touched |= bool(left.new)
        else:
            self._left, self._touched = io.BytesIO(left.data), left.data != data
        if self._touched:
            digest, size = self._contents.store(self._left, self._stored or None, only_grew=grew)
        self._stored = digest
        return digest, size

    def _scrub(self, data: bytes) -> Scrubbed:
        return scrub(self._erasure, self._path, data, self.lines)

    def _go_on(self, added: bytes) -> Step | None:
        """None unless what was added leaves all that came before as it was."""
        start = self._start_of_context()
        before = self._before_end + self._end.count(b"\n", 0, start)
        context = self._end[start:]
        old, new = b"\n" + context, b"\n" + context + added  # After an empty line, nothing is taken for frontmatter.
        if not (is_plain_utf8(old) and is_plain_utf8(new) and (self._before_end or self._can_go_on_from(before))):
            return None
        now = self._scrub(new)
        was = self._scrub(old) if now.new or not old.endswith(b"\n") else Scrubbed(old)
        whole = 1 + context.count(b"\n")
        if was.data is None or now.data is None or not now.data.startswith(was.data):
            return None
        if (was.new or now.old)[:whole] != (now.new or was.old)[:whole]:
            return None
        if (was.new or now.new) and is_derived(self._path):  # There a heading goes with the last line under it.
            return None
        self._end, self._before_end = context + added, before
        left = Scrubbed(now.data[len(was.data) :], now.old[whole:], now.new[whole:])
        return Step(context[context.rfind(b"\n") + 1 :] + added, left, before + whole - 1)

    def _start_of_context(self) -> int:
        """The last whole line that says anything, and before it as many as the longest phrase could span."""
        wanted = max((needle.length for needle in self._erasure.needles), default=0)
        start, seen = self._end.rfind(b"\n") + 1, -1
        while start and seen < wanted:
            end, start = start, self._end.rfind(b"\n", 0, start - 1) + 1
            length = shortest_reading(self._end[start:end].decode(errors="replace"))
            seen += length if seen >= 0 else bool(length)
        return start

    def _can_go_on_from(self, line: int) -> bool:
        if not line or document_kind(self._path) or not is_plain_utf8(self._end):
            return False
        lines = decode(self._end).split("\n")
        return lines[0] != "---" or (0 < header_end(lines) < line and not is_generated(lines))
