"""Note how a vault is used: its searches, what is opened next, feedback and review decisions."""

import contextlib
import itertools
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from pathlib import Path

from remefs.dream.review import Pending
from remefs.errors import NotFound, RemefsError
from remefs.experience import events
from remefs.experience.cases import letters
from remefs.experience.events import Event, mark_of
from remefs.experience.lessons import terms
from remefs.experience.log import Log
from remefs.experience.opens import Open, Opens
from remefs.experience.passages import Passages
from remefs.experience.sharing import Sharing
from remefs.index.reader import Reader
from remefs.journal.archive import Archive
from remefs.journal.erase.erasure import Erasure
from remefs.journal.erase.scrub import surviving_events
from remefs.notes.masks import without_keys
from remefs.notes.passages import Passage
from remefs.search.reply import Reply
from remefs.vault.folder import Folder
from remefs.worker import Worker

_ERASED_AT, _QUIET_AFTER_AN_ERASE = "erased at", 3600.0
_FLUSH, _PUBLISH, _NEXT = 2.0, 300.0, 120.0
_MOST_HITS, _MOST_PASSAGES, _MOST_OFFERS = 20, 50, 2000
_UNASKED = ContextVar("unasked", default=False)


class Experience:
    def __init__(self, mode: str, local: Path, folder: Folder, archive: Archive, reader: Reader) -> None:
        """`mode` is the setting `experience`."""
        self._mode = mode
        self._folder = folder
        self._archive = archive
        self._reader = reader
        self.log = Log(local / "experience.jsonl")
        self._erased_at: float = archive.journal.get(_ERASED_AT) or 0
        self._unlogged = deque[Event](maxlen=_MOST_OFFERS)
        self._sharing = Sharing(folder, archive, self.log)
        self._opens = Opens()
        self._offers: dict[tuple[str, str], Event] = {}
        """By caller and path, the latest search that had a hit there."""
        self._watch_until = 0.0
        self._turn = threading.Lock()
        self._published = time.monotonic()
        self._worker = Worker("experience", self._step)

    def start(self) -> None:
        if self._mode != "off":
            self._worker.start()

    def close(self) -> None:
        self._worker.stop()
        self.publish()

    @contextlib.contextmanager
    def unasked(self) -> Iterator[None]:
        """Marks this thread's searches as made for a prompt's context, and not by someone with a question."""
        token = _UNASKED.set(True)
        try:
            yield
        finally:
            _UNASKED.reset(token)

    def searched(self, reply: Reply, options: Sequence[tuple[str, str]], caller: str, *, teaches: bool) -> None:
        if self._mode == "off" or reply.error:
            return
        origin = "context" if _UNASKED.get() else "" if teaches else "reader"
        hits = tuple([hit[:3] for hit in reply.hits[:_MOST_HITS]])
        search = Event(events.SEARCH, time.time(), caller, reply.query, tuple(options), hits, origin)
        # Whoever checks an erase searches for the words, which must not bring them back.
        if 0 <= search.time - self._erased_at < _QUIET_AFTER_AN_ERASE:
            self._unlogged.append(self._masked(search))
        else:
            self.log.add(lambda: self._masked(search))
        if not origin:
            if len(self._offers) > _MOST_OFFERS:
                self._offers = {}
            for path, _, _ in hits:
                self._offers[caller, path] = search
            self._watch_until = time.monotonic() + _NEXT

    @property
    def watching(self) -> bool:
        """Whether a search was made lately. If not, nobody need call `opened`."""
        return time.monotonic() < self._watch_until

    def opened(self, path: str, reader: int | str, lines: tuple[int, int] | None = None) -> None:
        """`reader` is a process or a program's name. An empty path says that it listed a folder."""
        search = self._offers.get((reader if isinstance(reader, str) else "", path))
        fresh = search and time.time() - search.time < _NEXT
        self._opens.add(Open(time.monotonic(), reader, path, search if fresh else None, lines))

    def decided(self, proposal: Pending, accept: bool) -> None:
        if self._mode != "off" and proposal.evidence:
            kind = events.ACCEPTED if accept else events.REJECTED
            event = Event(kind, time.time(), text=proposal.text, links=proposal.evidence)
            self.log.add(lambda: self._masked(event._replace(path=next(iter(proposal.paths), ""))))

    def feedback(
        self, verdict: str, path: str, lines: tuple[int, int] | None, caller: str = "", query: str = ""
    ) -> str:
        """About the caller's latest search, or its latest for `query`. The caller must be allowed to see `path`."""
        if self._mode == "off":
            raise RemefsError("feedback is not kept, since experience=off or the vault is read-only")
        if lines and not 1 <= lines[0] <= lines[1]:
            raise RemefsError(f"L{lines[0]}-L{lines[1]} is no range of lines; write one such as L3-L5")
        passages = self.passages()
        if not passages.of(path):
            raise NotFound(f"there is no note {path[:200]!r} with text in the vault; give a path from its root")
        search = self._latest(caller, query)
        chosen = passages.on(path, *lines) if lines else _meant(passages, search, path, every=verdict == events.BAD)
        if not chosen:
            raise RemefsError(f"{path} has no passage on those lines; it ends at L{passages.of(path)[-1].end_line}")
        if len(chosen) > _MOST_PASSAGES:
            raise RemefsError(f"those lines hold {len(chosen)} passages, and the limit is {_MOST_PASSAGES}; name fewer")
        self._note(verdict, search, path, chosen)
        self.log.flush()
        if self.log.problem:
            raise RemefsError(f"{self.log.problem}; the feedback waits in memory")
        first, last = min(p.start_line for p in chosen), max(p.end_line for p in chosen)
        return f"Noted: {path}#L{first}-L{last} is {verdict} for “{search.text[:200]}”.\n"

    def passages(self) -> Passages:
        return Passages(self._reader, self._archive.journal)

    def logs(self) -> list[list[Event]]:
        """This machine's events, and those of each machine that shares its own."""
        self._settle(hurry=True)
        return [list(events.decode(lines)) for lines in (self.log.lines(), *self._sharing.others())]

    def publish(self) -> None:
        self._settle(hurry=True)
        if self._mode == "shared":
            self._sharing.publish()

    def holds(self, erasure: Erasure) -> bool:
        lines = self.log.lines()
        return surviving_events(erasure, lines) != lines

    def scrub(self, erasure: Erasure) -> None:
        self._offers = {}
        self._settle(hurry=True)
        self.log.sift(lambda lines: surviving_events(erasure, lines))
        self._unlogged.clear()
        self._erased_at = time.time()
        self._archive.journal.set(_ERASED_AT, self._erased_at)

    def _step(self) -> float:
        self._settle(hurry=False)
        if self._mode == "shared" and time.monotonic() - self._published > _PUBLISH:
            self._sharing.publish()
            self._published = time.monotonic()
        return _FLUSH

    def _settle(self, *, hurry: bool) -> None:
        with self._turn:
            passages, done = self.passages(), set()
            for one in self._opens.followed(hurry=hurry):
                if (search := one.search) and (key := (search.time, one.path, one.lines)) not in done:
                    done.add(key)
                    first, last = one.lines or (1, sys.maxsize)
                    hits = [hit for hit in search.hits if hit[0] == one.path and hit[1] <= last and hit[2] >= first]
                    # Once a file has changed, the hit's lines may hold other words.
                    found = self._folder.find(one.path)
                    if hits and found and not search.time < found.st_mtime <= time.time():
                        self._note(events.OPENED, self._masked(search), one.path, passages.on(*hits[0]))
            self.log.flush()

    def _note(self, kind: str, search: Event, path: str, chosen: list[Passage]) -> None:
        marks = tuple(mark_of(passage.text) for passage in chosen[:_MOST_PASSAGES])
        self.log.add(lambda: search._replace(kind=kind, path=path, marks=marks))

    def _latest(self, caller: str, query: str) -> Event:
        wanted = letters(without_keys(query))
        for event in itertools.chain(reversed(self._unlogged.copy()), events.decode(reversed(self.log.lines()))):
            matches = letters(event.text) == wanted if query else event.origin != "context"
            if event.kind == events.SEARCH and event.caller == caller and matches:
                return event
        about = f" for {query[:80]!r}" if query else ""
        raise RemefsError(f"feedback is about a search, and you have made none{about}; search first")

    def _masked(self, event: Event) -> Event:
        options = tuple((key, without_keys(value)) for key, value in event.options)
        return event._replace(text=without_keys(event.text), options=options)


def _meant(passages: Passages, search: Event, path: str, *, every: bool) -> list[Passage]:
    """With no lines given: the file's best hit, or `every` hit in it; or else its passage nearest the question."""
    hits, wanted = [hit for hit in search.hits if hit[0] == path], terms(search.text)
    found = [passage for hit in (hits if every else hits[:1]) for passage in passages.on(*hit)]
    return found[:_MOST_PASSAGES] or [max(passages.of(path), key=lambda passage: len(terms(passage.text) & wanted))]
