"""Find the words that a link cites, also after lines above them were edited."""

import bisect
import functools
import hashlib
import itertools
import os
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date

from remefs.errors import Unreadable
from remefs.index.reader import Reader, is_read_in_parts
from remefs.layout import SESSION, is_in
from remefs.memory.sources import is_source, read_remarks
from remefs.nlp.support import share
from remefs.nlp.text import content_terms
from remefs.notes.anchors import line_range
from remefs.notes.claims import parse_claim
from remefs.notes.dates import find_date
from remefs.notes.encoding import decode
from remefs.notes.terms import terms
from remefs.transcripts.messages import MACHINES
from remefs.vault.folder import Folder

_STILL_THERE, _FOUND_AGAIN = 0.25, 0.5
"""Shares of a statement's words, for a link that has no key."""
_SHORT = 3
_USER = ("user", "用户", "我")


@dataclass(frozen=True, slots=True)
class CitedText:
    """A message, a passage or a line that a link leads to."""

    path: str
    anchor: str
    key: str
    text: str
    day: date
    minute: int = 0
    speaker: str = ""
    by_machine: bool = False
    is_user: bool = False

    @property
    def lines(self) -> tuple[int, int]:
        """Zeros if its anchor names none."""
        return line_range(self.anchor) or (0, 0)


def words_key(text: str, day: date | None) -> str:
    return hashlib.sha256(" ".join((str(day), *terms(text))).encode()).hexdigest()[:12]


class EvidenceFinder:
    """Finds cited words. It remembers the last few files, so it is for one job and one thread."""

    def __init__(self, folder: Folder, reader: Reader) -> None:
        self._folder = folder
        self._reader = reader
        self._cited_texts = functools.lru_cache(8)(self._read_whole)
        self._line_starts = functools.lru_cache(8)(self._read_line_starts)

    def find(self, path: str, anchor: str, key: str, words: str) -> CitedText | None:
        """By `key` if there is one. Otherwise by `words`, the statement that cites it."""
        try:
            here = self._at(path, anchor)
            if key:
                found = next((p for p in here if p.key == key), None)
                return found or next((p for p in self._everywhere(path) if p.key == key), None)
            if found := _best(here, words, _STILL_THERE):
                return found
            cited, other = _best(here, words, 0), _best(self._everywhere(path), words, _FOUND_AGAIN)
            return other if other and not (cited and self._answers(cited, other, words)) else cited
        except (OSError, Unreadable):
            return None

    def everything(self, path: str) -> list[CitedText] | None:
        """All that a link into the file could lead to. None if the file cannot be read."""
        try:
            return list(self._everywhere(path))
        except (OSError, Unreadable):
            return None

    def _answers(self, cited: CitedText, other: CitedText, words: str) -> bool:
        """A "yes" or a "sorry, at 4" has few of the statement's words, and still is where it was said."""
        if any(term.isdigit() for term in set(terms(words)).intersection(terms(cited.text)) - set(terms(other.text))):
            return True
        if not cited.speaker or len(content_terms(cited.text)) > _SHORT or other.lines[1] >= cited.lines[0]:
            return False
        return self._at(cited.path, f"L{other.lines[1] + 1}-L{cited.lines[1]}")[:1] == [cited]

    def _at(self, path: str, anchor: str) -> list[CitedText]:
        lines = line_range(anchor)
        if starts := self._line_starts(path):
            if not lines or not 0 < lines[0] < len(starts):
                return []
            found = itertools.islice(self._stream(path, starts[lines[0] - 1], lines[0]), 1)
            return [passage for passage in found if passage.lines[0] <= lines[1]]
        passages = self._cited_texts(path)
        if not lines or (passages and not passages[0].lines[0]):
            return [passage for passage in passages if passage.anchor == anchor]
        start = bisect.bisect_left(passages, lines[0], key=lambda p: p.lines[1])
        return passages[start : bisect.bisect_right(passages, lines[1], key=lambda p: p.lines[0])]

    def _everywhere(self, path: str) -> Iterable[CitedText]:
        return self._stream(path) if self._line_starts(path) else self._cited_texts(path)

    def _stream(self, path: str, offset: int = 0, line: int = 1) -> Iterator[CitedText]:
        with self._folder.reader(path) as file:
            for remark in read_remarks(path, file, self._reader, (offset, line)):
                about = remark.day, remark.minute, remark.speaker, remark.by_machine, remark.speaker.lower() in _USER
                yield CitedText(path, remark.anchor, remark.key, remark.text, *about)

    def _read_line_starts(self, path: str) -> "array[int] | None":
        """Of a long transcript, in which only the cited lines are then parsed."""
        with self._folder.reader(path) as file:
            if not (is_in(path, SESSION) and is_read_in_parts(path, file.read(8192), os.fstat(file.fileno()).st_size)):
                return None
            file.seek(0)
            return array("q", itertools.accumulate(map(len, file), initial=0))

    def _read_whole(self, path: str) -> list[CitedText]:
        if not is_source(path):
            day, lines = find_date(path), decode(self._folder.read(path)).split("\n")
            texts = [claim.text if (claim := parse_claim(line) or parse_claim(f"- {line}")) else "" for line in lines]
            numbered = ((f"L{n}", text) for n, text in enumerate(texts, 1) if text)
            return [CitedText(path, anchor, words_key(text, day), text, day or date.min) for anchor, text in numbered]
        found = list(self._stream(path))
        people = {passage.speaker for passage in found if not passage.by_machine}
        # One person who talks to an assistant is its user, whatever their name.
        alone = len(people) == 1 and any(passage.speaker.lower() in MACHINES for passage in found)
        return [replace(p, is_user=True) if alone and not p.by_machine else p for p in found]


def _best(passages: Iterable[CitedText], words: str, least: float) -> CitedText | None:
    rated = ((share(words, f"{passage.speaker} {passage.text}"), passage) for passage in passages)
    value, best = max(rated, key=lambda pair: pair[0], default=(0.0, None))
    return best if value >= least else None
