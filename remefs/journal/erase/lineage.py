"""Scrub the versions of one path in turn.

A file that grows by appending has as many versions as appends. Of such a version only the new bytes are read, with
enough of the old lines before them to find a phrase that is wrapped. The result is that of scrubbing it whole.
"""

import bisect
from typing import NamedTuple

from remefs.journal.contents import Contents
from remefs.journal.erase.erasure import Erasure
from remefs.journal.erase.lines import LineScrubber, header_end, is_derived, is_generated
from remefs.journal.erase.phrase import shortest_reading
from remefs.journal.erase.scrub import Scrubbed, scrub
from remefs.journal.erase.spans import Spans, without
from remefs.notes.documents.convert import document_kind
from remefs.notes.encoding import decode, is_plain_utf8


class ScrubStep(NamedTuple):
    data: bytes
    left: Scrubbed
    skipped: int = 0
    """If not 0, `data` lacks so many lines, which fare as in the step before, and `left` is of the rest."""


class Lineage:
    def __init__(self, contents: Contents, erasure: Erasure, path: str) -> None:
        """The erasure must get no new marks while this is in use."""
        erasure, path = erasure.split(path)
        self.lines = LineScrubber(erasure, path)
        self._contents = contents
        self._erasure = erasure
        self._path = path
        self._digest = ""
        self._end, self._before_end = b"", 0
        """The last version, or its last lines and how many came before them."""
        self._spans: Spans = ()

    def step(self, digest: str) -> ScrubStep:
        """Raises `ContentMissing`."""
        previous, self._digest = self._digest, ""
        added = self._contents.added(digest, previous) if previous else None
        if added is None or not (step := self._go_on(added)):
            self._end, self._before_end = self._contents.read(digest), 0
            step = ScrubStep(self._end, self._scrub(self._end))
            if step.left.data is None:
                return step
        self._digest = digest
        return step

    def cut(self, digest: str, size: int) -> Spans | None:
        """What a version loses; None if it goes whole. Raises `ContentMissing`."""
        data, left, skipped = self.step(digest)
        if left.data is None:
            return None
        start = size - len(data)
        kept = self._spans[: bisect.bisect_left(self._spans, (start,))] if skipped else ()
        self._spans = kept + tuple(span.shifted(start) for span in left.spans)
        return self._spans

    def _scrub(self, data: bytes) -> Scrubbed:
        return scrub(self._erasure, self._path, data, self.lines)

    def _go_on(self, added: bytes) -> ScrubStep | None:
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
        if was.data is None or now.data is None:
            return None
        if (was.new or now.old)[:whole] != (now.new or was.old)[:whole]:
            return None
        if (was.new or now.new) and is_derived(self._path):  # There a heading goes with the last line under it.
            return None
        self._end, self._before_end = context + added, before
        last = old.rfind(b"\n") + 1
        spans = tuple(span.shifted(-last) for span in now.spans if span.start >= last)
        left = Scrubbed(without(new[last:], spans), now.old[whole:], now.new[whole:], spans)
        return ScrubStep(new[last:], left, before + whole - 1)

    def _start_of_context(self) -> int:
        """The last whole line that says anything, and before it as many as the longest phrase could span."""
        wanted = max(map(len, self._erasure.phrases), default=0)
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
