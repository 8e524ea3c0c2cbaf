"""Every claim in the lasting notes, as a person reads it. The index will not do: it lacks the claims with no id."""

import hashlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from remefs.errors import Unreadable
from remefs.index.reader import MAX_TEXT
from remefs.layout import DIGEST, MEMORY, OVERFLOW, holds_memory, is_indexed, join, split_base
from remefs.notes.claims import Claim, claims_under_headings, holds_claims, is_retired, parse_claim
from remefs.notes.encoding import decode
from remefs.notes.header import read_header
from remefs.notes.masks import Mask
from remefs.notes.statements import without_markup
from remefs.vault.folder import Folder, lasting_signature


class Shown(NamedTuple):
    """A claim's line, less its markup and what is masked."""

    claim: Claim
    text: str
    version: str
    """A hash of what is shown and no more, so that it confirms no guess at a masked value."""
    masked: bool


class Belief(NamedTuple):
    path: str
    line: int
    subject: str
    shown: Shown
    retired: bool
    """Its note's frontmatter says that the whole note is over."""


class _Note(NamedTuple):
    signature: str
    beliefs: list[Belief]
    by_line: dict[str, tuple[str, Shown]]
    """With the line as it is masked."""


def show(claim: Claim, mask: Mask, seen: Claim | None = None) -> Shown:
    """`seen` is the claim as it reads in its masked note, where a label on another line may hide a value."""
    plain = without_markup(claim.text)
    # Masked again without its markup, since an escape may hide a value.
    text = mask(without_markup(mask((seen or claim).text))) if mask else plain
    tags = [mask(tag) for tag in claim.tags]
    about = (claim.id, text, claim.kind, tags, claim.status, claim.since, claim.until, claim.box, claim.trusted)
    return Shown(claim, text, hashlib.sha256(ascii(about).encode()).hexdigest()[:24], text != plain)


class Beliefs:
    """Reads a note again only when it has changed, and then parses only its new lines."""

    def __init__(self, folder: Folder, mask: Mask) -> None:
        self._folder = folder
        self._mask = mask
        self._known: dict[str, _Note] = {}
        self._reading = threading.Lock()  # A page asks for several lists at once.

    def of(self, folder: Folder) -> "Beliefs":
        """The same for a narrower view."""
        return Beliefs(folder, self._mask)

    def all(self, tops: Iterable[str], shows: Callable[[str], bool]) -> list[Belief]:
        """In the order of their paths and lines. `tops` are the roots of the spaces to look in."""
        with self._reading:
            return self._in({path: status for top in tops for path, status in self._files(top)}, shows)

    def in_text(self, path: str, text: str) -> dict[int, Belief]:
        """The claims of a note that has this text, by their lines."""
        return {belief.line: belief for belief in self._parse(path, text, "").beliefs}

    def _in(self, files: dict[str, os.stat_result], shows: Callable[[str], bool]) -> list[Belief]:
        known, beliefs = {path: note for path, note in self._known.items() if path in files}, []
        for path in sorted(filter(shows, files)):
            signature, note = lasting_signature(files[path]), known.get(path)
            if not (signature and note and note.signature == signature):
                note = known[path] = self._read(path, signature)
            beliefs += note.beliefs
        self._known = known
        return beliefs

    def _files(self, top: str) -> Iterator[tuple[str, os.stat_result]]:
        for path in (join(top, MEMORY), join(top, OVERFLOW)):
            if status := self._folder.find(path):
                yield path, status
        for path, status in self._folder.walk(join(top, DIGEST), holds_memory):
            if holds_claims(split_base(path)[1]) and is_indexed(path):
                yield path, status

    def _read(self, path: str, signature: str) -> _Note:
        try:
            with self._folder.reader(path) as file:
                return self._parse(path, decode(file.read(MAX_TEXT)), signature)
        except (OSError, Unreadable):
            return _Note("", [], {})

    def _parse(self, path: str, text: str, signature: str) -> _Note:
        note, lines = _Note(signature, [], {}), text.split("\n")
        masked = self._mask(text).split("\n")
        earlier = self._known.get(path, note).by_line

        def parse(line: str) -> Claim | None:
            return earlier[line][1].claim if line in earlier else parse_claim(line)

        header, one_for_all = read_header(lines), split_base(path)[1] in (MEMORY, OVERFLOW)
        name = next(iter(header.values("name", "title")), path.rpartition("/")[2][:-3])
        subjects, retired = dict[str, str](), is_retired(header)
        for number, claim, headings in claims_under_headings(lines, header.lines, parse):
            line, title = lines[number - 1], headings[-1] if one_for_all and headings else name
            if title not in subjects:
                subjects[title] = self._mask(without_markup(title))
            seen, known = masked[number - 1], earlier.get(line)
            if known and known[0] == seen:
                shown = known[1]
            else:
                shown = show(claim, self._mask, None if seen == line else parse_claim(seen) or Claim("", "[masked]"))
            note.by_line[line] = seen, shown
            note.beliefs.append(Belief(path, number, subjects[title], shown, retired))
        return note
