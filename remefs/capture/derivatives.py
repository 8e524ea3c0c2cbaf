"""Follow a source that has become private to what was made of it earlier."""

import contextlib
from collections.abc import Callable, Iterator

from remefs.capture.receipts import Receipt
from remefs.errors import Unreadable
from remefs.index.graph import Edge
from remefs.layout import DAILY, DREAMS, LIGHT, is_safe, parent, receipts_path
from remefs.notes.claims import holds_claims
from remefs.notes.encoding import decode
from remefs.notes.header import read_header
from remefs.vault.folder import Folder
from remefs.vault.modes import EVERYONE, Provenance, readers

_MARKS_OF_THE_DREAM = ("%%owner=", "- mentioned in:: ")


def narrow_derivatives(
    folder: Folder, source: str, receipts: list[Receipt], incoming: Callable[[str], list[Edge]]
) -> None:
    """`incoming` gives the links to a file."""
    if not receipts or readers(folder, source) == EVERYONE:
        return
    provenance = Provenance(folder)

    def narrow(path: str) -> bool:
        provenance.add(path, [source])
        if narrowed := provenance.narrow(path):
            provenance.hide_name(path)
        return narrowed

    named = {card for receipt in receipts for card, _, _ in receipt.statements}
    cards = {card for card in named if is_safe(card) and LIGHT.is_daily(card)}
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
