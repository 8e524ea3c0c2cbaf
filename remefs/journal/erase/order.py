"""An erase as it is stored and sent: which bytes go from which versions. It holds none of them, and no path."""

import json
import os
import secrets
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from remefs.config.formats import refuse_newer
from remefs.journal.erase.erasure import GRAVES
from remefs.journal.erase.spans import ByteSpan, Spans, between, from_the_first, still_to_cut, united, without
from remefs.journal.versions import Version, name_of
from remefs.layout import is_kept, is_safe, is_under
from remefs.patterns import regex

FORMAT = 2
_GRAVE = regex(rf"({GRAVES}/[0-9a-f]{{12}})?")
_MOST_BEFORE = 100_000


class Cut(NamedTuple):
    """What one version loses. `Cut()` says that it was looked at, and loses nothing."""

    content: Spans | None = ()
    """None if it goes whole."""
    name: Spans = ()
    """Of its path."""
    grave: str = ""
    """Its new path, if the old one goes whole."""

    def path(self, old: str) -> str:
        new = self.grave or os.fsdecode(without(os.fsencode(old), self.name))
        return new if is_safe(new) and is_kept(new) else old

    def __or__(self, other: "Cut") -> "Cut":
        content = None if self.content is None or other.content is None else united(self.content + other.content)
        return Cut(content, united(self.name + other.name), _first_grave([self, other]))


NOTHING = Cut()


def moved(old: str, new: str, content: Spans | None) -> Cut:
    if new != old and is_under(new, GRAVES):
        return Cut(None, (), new)
    return Cut(content, between(os.fsencode(old), os.fsencode(new)))


class Copy(NamedTuple):
    """A version as some replica has it, which depends on the orders that this replica had applied."""

    version: Version
    applied: frozenset[str]

    @property
    def name(self) -> str:
        return name_of(self.version.id)


@dataclass
class EraseOrder:
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    cuts: dict[str, Cut] = field(default_factory=dict)
    """By the names of versions."""
    unread: list[str] = field(default_factory=list)
    """Earlier versions of the same files, whose contents its author no longer had."""
    sent: list[str] = field(default_factory=list)
    """Those that lose anything, and that the bucket had."""
    sequel: bool = False
    """It only carries other orders over to versions that their authors had not seen."""
    before: int = 0
    """How many orders its author had applied."""
    locks: dict[str, str] = field(default_factory=dict)
    traces: Any = None
    """See `traces.py`."""
    legacy: bool = False
    """It stands for an erase of format 1, of which only the id is kept."""

    def encode(self) -> str:
        if self.legacy:
            return json.dumps({"format": FORMAT, "legacy": True})
        rows, last = [], Spans()
        for name, (content, path, grave) in self.cuts.items():
            # A version that was appended to has the spans of the one before, and then its own.
            shared = len(last) if content and content[: len(last)] == last else 0
            rows.append([name, shared, None if content is None else to_json(content[shared:]), to_json(path), grave])
            last = content or last
        about = {key: getattr(self, key) for key in ("unread", "sent", "sequel", "before", "locks", "traces")}
        return json.dumps({"format": FORMAT, "cuts": rows, **about}, separators=(",", ":"))

    @classmethod
    def decode(cls, name: str, text: str | bytes) -> "EraseOrder":
        """Raises `ValueError`, or `NewerFormat`."""
        try:
            row = json.loads(text)
            refuse_newer(f"the erase order {name}", row["format"], FORMAT)
            if row["format"] == 1 or row.get("legacy"):
                return cls(name, legacy=True)
            cuts, last = {}, Spans()
            for version, shared, spans, path, grave in row["cuts"]:
                content = None if spans is None or grave else last[:shared] + from_json(spans)
                cuts[str(version)] = Cut(content, from_json(path), checked_grave(grave))
                last = content or last
            locks = {str(version): str(lock) for version, lock in row["locks"].items()}
            before = min(int(row["before"]), _MOST_BEFORE)
            unread, sent = (list(map(str, row[key])) for key in ("unread", "sent"))
            return cls(name, cuts, unread, sent, bool(row["sequel"]), before, locks, row["traces"])
        except (TypeError, KeyError, AttributeError, RecursionError, OverflowError) as error:
            raise ValueError(error) from None


class Orders:
    """All that a replica knows. A version is what it first was, less the cuts of the orders that were applied."""

    def __init__(self, orders: Iterable[EraseOrder]) -> None:
        self.by_id = {order.id: order for order in orders}
        self.ids = frozenset(self.by_id)
        self._cuts: dict[str, list[tuple[str, Cut]]] = {}
        for order in self.by_id.values():
            for name, cut in order.cuts.items():
                if cut != NOTHING:
                    self._cuts.setdefault(name, []).append((order.id, cut))

    def __add__(self, more: Iterable[EraseOrder]) -> "Orders":
        return Orders([*self.by_id.values(), *more])

    def missed_by(self, applied: frozenset[str]) -> int:
        """How many times a version's id is yet to be renewed."""
        return sum(not self.by_id[order].legacy for order in self.ids - applied)

    def due(self, copy: Copy, orders: Collection[str] | None = None) -> Cut:
        """What these orders, or all, take from the copy as it is."""
        cuts = self._cuts.get(copy.name, ())
        more = [cut for order, cut in cuts if order not in copy.applied and (orders is None or order in orders)]
        return _still_to_cut([cut for order, cut in cuts if order in copy.applied], more) if more else NOTHING

    def to_store(self, copy: Copy, cut: Cut) -> Cut:
        """A cut of the copy as it is, counted from the version as it first was."""
        done = [cut for order, cut in self._cuts.get(copy.name, ()) if order in copy.applied]
        content = cut.content and from_the_first(_spans(done), cut.content)
        return Cut(content, from_the_first([span for old in done for span in old.name], cut.name), cut.grave)

    def covers(self, name: str, cut: Cut) -> bool:
        return _still_to_cut([known for _, known in self._cuts.get(name, ())], [cut]) == NOTHING


def _still_to_cut(done: list[Cut], more: list[Cut]) -> Cut:
    if grave := _first_grave(done + more):
        return NOTHING if grave == _first_grave(done) else Cut(None, (), grave)
    name = still_to_cut([span for cut in done for span in cut.name], [span for cut in more for span in cut.name])
    if any(cut.content is None for cut in done):
        return Cut((), name)
    if len(more) == 1 and not done:
        return Cut(more[0].content, name)
    whole = any(cut.content is None for cut in more)
    return Cut(None if whole else still_to_cut(_spans(done), _spans(more)), name)


def _spans(cuts: list[Cut]) -> list[ByteSpan]:
    return [span for cut in cuts for span in cut.content or ()]


def _first_grave(cuts: list[Cut]) -> str:
    return min((cut.grave for cut in cuts if cut.grave), default="")


def checked_grave(grave: Any) -> str:
    if not _GRAVE.fullmatch(grave):
        raise ValueError(grave)
    return str(grave)


def to_json(spans: Spans) -> list[tuple[int, int, str]]:
    return [(start, end, text.decode("latin-1")) for start, end, text in spans]


def from_json(rows: Any) -> Spans:
    spans = tuple(ByteSpan(int(start), int(end), text.encode("latin-1")) for start, end, text in rows)
    if spans != united(spans) or not all(0 <= span.start < span.end for span in spans):
        raise ValueError("its spans are out of order")
    return spans
