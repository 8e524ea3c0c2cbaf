"""Brings a note of imported memories up to date with their sources, and leaves alone what has been done to it since."""

from collections import defaultdict
from typing import NamedTuple

from remefs.agents.ledger import CopyProgress, Ledger
from remefs.capture.imports.memories import Memories, Remembered
from remefs.nlp.wording import gist
from remefs.notes.claims import ACTIVE, parse_claim


class _Part(NamedTuple):
    """What has been imported from one part of a source."""

    when: int
    """The time of its last whole version."""
    keys: set[str]


class MemoryNote:
    """The ledger has a keyed hash of each line that was imported, so one that was erased or edited does not return."""

    def __init__(self, ledger: Ledger, path: str, *, afresh: bool) -> None:
        self._ledger, self._name = ledger, f"memories of {path}"
        self._parts: dict[str, _Part] = defaultdict(lambda: _Part(0, set()))
        for entry in place.said if not afresh and (place := ledger.place(self._name)) else ():
            part, when, *keys = entry.split()
            self._parts[part] = _Part(int(when), set(keys))

    def updated(self, text: str | None, found: list[Memories]) -> str | None:
        """`text` is None if there is no note, and so is the result if there is still no need of one."""
        before, new, versions = self._keys(), dict[str, Remembered](), defaultdict[str, list[Memories]](list)
        for memories in sorted(found, key=lambda memories: memories.when):
            versions[self._ledger.hash(memories.part)].append(memories)
        for part, changes in versions.items():
            new |= self._follow(part, changes)
        gone, lines = before - self._keys(), []
        for line in text.removesuffix("\n").split("\n") if text else (f"# From {found[0].title}", ""):
            claim = parse_claim(line)
            key = self._key(line) if claim else ""
            before.add(key)
            if not (claim and claim.status == ACTIVE and key in gone):
                lines.append(line)
        added = [item.line for key, item in new.items() if key not in before]
        return "\n".join([*lines, *added, ""]) if added or (text and gone) else text

    def commit(self) -> None:
        said = [" ".join((name, str(part.when), *sorted(part.keys))) for name, part in self._parts.items()]
        self._ledger.begin()
        self._ledger.commit(self._name, CopyProgress(0, "", said, []))

    def _follow(self, part: str, changes: list[Memories]) -> dict[str, Remembered]:
        """What the part holds after its changes. Those from before its last whole version are out of date."""
        (when, keys), held = self._parts[part], dict[str, Remembered]()
        for change in (change for change in changes if max(0, change.when) >= when):
            items = {self._key(item.line): item for item in change.items}
            if change.change == "replace":
                when, keys, held = max(0, int(change.when)), set(items), items
            elif change.change == "add":
                held |= items
                keys.update(items)
            else:
                for key in _meant(change.items, held):
                    del held[key]
                    keys.discard(key)
        self._parts[part] = _Part(when, keys)
        return held

    def _keys(self) -> set[str]:
        return {key for part in self._parts.values() for key in part.keys}

    def _key(self, line: str) -> str:
        return self._ledger.hash(claim.text if (claim := parse_claim(line)) else line)


def _meant(requests: list[Remembered], held: dict[str, Remembered]) -> list[str]:
    """The memories that have most of the words of a request to forget."""
    words = {word for request in requests for word in gist(request.words)} - {"user", "用户"}
    return [key for key, item in held.items() if 3 * len(words & gist(item.words)) >= 2 * len(words) > 0]
