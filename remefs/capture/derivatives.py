"""Follow a source that has become private to what was made of it earlier."""

import contextlib
from collections.abc import Callable, Iterator

from remefs.capture.receipts import Receipt, cards_of
from remefs.errors import Unreadable
from remefs.index.graph import Edge
from remefs.layout import DAILY, DREAMS, LIGHT, is_safe, parent, receipts_path
from remefs.notes.claims import holds_claims
from remefs.notes.encoding import decode
from remefs.notes.header import read_header
from remefs.vault.folder import Folder
from remefs.vault.modes import EVERYONE, Provenance, readers

_MARKS_OF_THE_DREAM = ("%%owner=", "- mentioned in:: ")
_REMEMBERED = 32


class Derivatives:
    """Keeps what was made of each source as private as that source."""

    def __init__(self, folder: Folder, incoming: Callable[[str], list[Edge]]) -> None:
        """`incoming` gives the links to a file."""
        self._folder = folder
        self._incoming = incoming
        self._narrowed: dict[str, tuple[list[tuple[int, int]], set[str]]] = {}
        """By source, the modes and groups that guarded it last time, and the cards that were held to them."""

    def narrow(self, source: str, receipts: list[Receipt]) -> None:
        earlier, done = self._narrowed.pop(source, ([], set()))
        if not receipts or readers(self._folder, source) == EVERYONE:
            return
        guards = _guards(self._folder, source)
        done = done if guards == earlier else set()
        cards = {card for card in cards_of(receipts) - done if is_safe(card) and LIGHT.is_daily(card)}
        here = set(filter(self._folder.find, cards))  # Another machine's card may come after its receipt.
        _narrow(self._folder, source, cards, self._incoming)
        self._narrowed[source] = guards, done | here
        if len(self._narrowed) > _REMEMBERED:
            del self._narrowed[next(iter(self._narrowed))]


def _guards(folder: Folder, path: str) -> list[tuple[int, int]]:
    status = folder.find(path) if path else None
    return [(status.st_mode, status.st_gid), *_guards(folder, parent(path))] if status else []


def _narrow(folder: Folder, source: str, cards: set[str], incoming: Callable[[str], list[Edge]]) -> None:
    provenance = Provenance(folder)

    def narrow(path: str) -> bool:
        provenance.add(path, [source])
        if narrowed := provenance.narrow(path):
            provenance.hide_name(path)
        return narrowed

    indexes = {f"{parent(card)}.md" for card in cards if card.count("/") == 2}
    if not [path for path in (receipts_path(source), *cards, *indexes) if narrow(path)]:
        return  # They were written private, and so was all that followed from them.
    notes = [note for note in _written_by_the_dream(folder, incoming(source)) if narrow(note)]
    for note in notes:
        for tied in _written_by_the_dream(folder, incoming(note)):
            narrow(tied)
    for path, _ in (*folder.walk(DREAMS, bool), *(folder.walk(DAILY, bool) if notes else ())):
        if path.startswith(DREAMS) or path.endswith("/interests.yaml"):
            narrow(path)


def _written_by_the_dream(folder: Folder, links: list[Edge]) -> Iterator[str]:
    """The notes in which the dream, and not a person, wrote one of these links."""
    for path in {link.source for link in links if holds_claims(link.source)}:
        with contextlib.suppress(OSError, Unreadable):
            lines = decode(folder.read(path)).split("\n")
            numbers = [link.line for link in links if link.source == path]
            linking = "\n".join(line for n in numbers for line in lines[n - 1 : n])
            if any(mark in linking for mark in _MARKS_OF_THE_DREAM) or read_header(lines).values("kind") == ["summary"]:
                yield path
