"""Where a link leads now. A link to evidence follows its words, since lines above them may have been edited."""

import functools
from typing import NamedTuple

from remefs.errors import Unreadable
from remefs.index.graph import Edge
from remefs.index.reader import Reader
from remefs.memory.evidence import EvidenceFinder
from remefs.notes.anchors import line_range, locate
from remefs.notes.claims import parse_claim
from remefs.notes.encoding import decode
from remefs.notes.note import Note
from remefs.vault.folder import Folder


class Destination(NamedTuple):
    """The lines that a link leads to now."""

    lines: tuple[int, int] | None = None
    flaw: str = ""
    """Why the link is broken."""


class Citations:
    """Follows links. It remembers the last few files, so it is for one job and one thread."""

    def __init__(self, folder: Folder, reader: Reader) -> None:
        self._folder = folder
        self._reader = reader
        self._evidence = EvidenceFinder(folder, reader)
        self._note = functools.lru_cache(16)(self._read_note)
        self._lines = functools.lru_cache(64)(self._read_lines)

    def follow(self, edge: Edge, *, thorough: bool = True) -> Destination:
        """Unless `thorough`, words with no key are looked for only if their lines are gone."""
        if not edge.target or not edge.anchor:
            return Destination()
        note = self._note(edge.target)
        lines = locate(note, edge.anchor) if note else None
        key, words = self._cited(edge) if line_range(edge.anchor) else ("", "")
        if key or (words and (thorough or not lines)):
            passage = self._evidence.find(edge.target, edge.anchor, key, words)
            if passage and (found := line_range(passage.anchor)):
                return Destination(lines if lines and lines[0] <= found[0] <= lines[1] else found)
            if key and not passage:
                return Destination(flaw=f"the words cited at #{edge.anchor} were changed or removed")
        return Destination(lines, f"no #{edge.anchor}" if note and not lines else "")

    def quote(self, path: str, lines: tuple[int, int]) -> str:
        """The words on those lines, as search reads them."""
        passages = note.passages if (note := self._note(path)) else []
        return "\n".join(p.text for p in passages if p.start_line <= lines[1] and p.end_line >= lines[0])

    def _cited(self, edge: Edge) -> tuple[str, str]:
        """The key and the statement, if the link is a list item's evidence."""
        claim = parse_claim("".join(self._lines(edge.source)[edge.line - 1 : edge.line]))
        for cite in claim.evidence if claim else ():
            if claim and (link := cite.target) and (link.target, link.anchor) == (edge.written, edge.anchor):
                return cite.key, claim.text
        return "", ""

    def _read_note(self, path: str) -> Note | None:
        try:
            return self._reader.note(path)
        except (OSError, Unreadable):
            return None

    def _read_lines(self, path: str) -> list[str]:
        try:
            return decode(self._folder.read(path)).split("\n")
        except (OSError, Unreadable):
            return []
