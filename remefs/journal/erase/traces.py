"""Know erased lines and paths where no version leads to them: after a journal was lost, or in a stale plain file.

Traces are hashes under a secret. An order carries the secret locked with the ids that the erased versions had until
then. The erase replaces every id, so only a replica that has yet to apply it, and has the words anyway, can open one.
"""

import hashlib
import hmac
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from remefs.journal.erase.documents import PARTS
from remefs.journal.erase.order import NOTHING, Cut, EraseOrder, checked_grave, from_json, to_json
from remefs.journal.erase.phrase import readings
from remefs.journal.erase.text import LineLoss, RawLine, is_distinctive
from remefs.journal.versions import name_of, renewed
from remefs.notes.documents.convert import document_kind

_SECRET_BYTES = 12
_LONGEST_SEARCHED = 20_000


@dataclass
class _Place:
    cut: Cut = NOTHING
    """What becomes of the path."""
    lines: dict[str, LineLoss] = field(default_factory=dict)
    contents: set[str] = field(default_factory=set)
    """Those that go whole."""


class Traces:
    def __init__(self, secret: str = "") -> None:
        self.secret = secret or secrets.token_hex(_SECRET_BYTES)
        self._places: dict[str, _Place] = {}
        self._phrases: list[tuple[int, str]] = []
        self._common: set[str] = set()
        """Lines that other files have too."""
        self._lines: dict[str, LineLoss] = {}

    def __bool__(self) -> bool:
        return bool(self._places)

    def add_phrases(self, phrases: Iterable[str]) -> None:
        self._phrases += [(len(phrase), self._tag(phrase)) for phrase in phrases]

    def add_path(self, path: str, cut: Cut = NOTHING, digest: str | None = None) -> None:
        place = self._places.setdefault(self._tag(path), _Place())
        if cut.grave or cut.name:
            place.cut = Cut((), cut.name, cut.grave)
        if digest and (cut.content is None or (cut.content and document_kind(path) in PARTS)):
            place.contents.add(self._tag(digest))

    def add_line(self, path: str, text: str, loss: LineLoss, *, common: bool) -> None:
        tag = self._tag(text)
        self._places[self._tag(path)].lines[tag] = self._lines[tag] = loss
        if common:
            self._common.add(tag)

    def has_path(self, path: str) -> bool:
        return self._tag(path) in self._places

    def fate_of(self, path: str) -> Cut:
        return self._places.get(self._tag(path), _Place()).cut

    def has_content(self, path: str, digest: str) -> bool:
        return self._tag(digest) in self._places.get(self._tag(path), _Place()).contents

    def losses(self, path: str, lines: list[RawLine], *, anywhere: bool = False) -> dict[int, LineLoss]:
        """With `anywhere`, also the lines of other paths, since the file may have been renamed."""
        own, found = self._places.get(self._tag(path), _Place()).lines, {}
        for n, line in enumerate(lines) if own or anywhere else ():
            tag = self._tag(text := line.text)
            if tag in own:
                found[n] = own[tag]
            elif anywhere and tag in self._lines and tag not in self._common and is_distinctive(text):
                found[n] = self._lines[tag]
        # A blank line or a fence goes only in the company of lines that were erased.
        telling = {n for n in found if is_distinctive(lines[n].text)}
        others = next((n for n, line in enumerate(lines) if n not in found and line.body.strip()), len(lines))
        return {n: loss for n, loss in found.items() if n in telling or (telling and n < others)}

    def has_phrase(self, line: str) -> bool:
        return any(
            self._tag(text[at : at + length]) == tag
            for text in (readings(line[:_LONGEST_SEARCHED]) if self._phrases else ())
            for length, tag in self._phrases
            for at in range(len(text) - length + 1)
        )

    def locks(self, ids: Iterable[str]) -> dict[str, str]:
        return {name_of(version): _masked(self.secret, version, self._tag("")) for version in ids}

    @classmethod
    def unlock(cls, order: EraseOrder, ids: Iterable[str]) -> "Traces | None":
        """`ids` may be from before any number of the orders that its author had applied."""
        try:
            check = order.traces["check"]
            for version in ids:
                for _ in range(order.before + 1) if (lock := order.locks.get(name_of(version))) else ():
                    if cls(secret := _masked(str(lock), version, check))._tag("") == check:
                        return cls.decode(secret, order.traces)
                    version = renewed(version)
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError):
            pass  # The cuts hold without them.
        return None

    def encode(self) -> dict[str, Any]:
        """Without the secret."""
        places = {
            tag: [
                to_json(place.cut.name),
                place.cut.grave,
                {line: to_json(loss) for line, loss in sorted(place.lines.items())},
                sorted(place.contents),
            ]
            for tag, place in self._places.items()
        }
        return {"check": self._tag(""), "places": places, "phrases": self._phrases, "common": sorted(self._common)}

    @classmethod
    def decode(cls, secret: str, row: dict[str, Any]) -> "Traces":
        traces = cls(secret)
        traces._phrases = [(int(length), tag) for length, tag in row["phrases"]]
        traces._common = set(row["common"])
        for tag, (name, grave, lines, contents) in row["places"].items():
            losses = {line: from_json(loss) for line, loss in lines.items()}
            traces._places[tag] = _Place(Cut((), from_json(name), checked_grave(grave)), losses, set(contents))
            traces._lines |= losses
        return traces

    def _tag(self, text: str) -> str:
        data = text.encode(errors="surrogatepass")
        return hashlib.blake2b(data, key=self.secret.encode(), digest_size=8).hexdigest()


def _masked(secret: str, version: str, salt: str) -> str:
    """Its own reverse."""
    pad = hmac.digest(version.encode(), salt.encode(), "sha256")[:_SECRET_BYTES]
    return (int(secret, 16) ^ int.from_bytes(pad)).to_bytes(_SECRET_BYTES).hex()
