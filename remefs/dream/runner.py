"""Run dreams and decide proposals, trying again when someone edits a note meanwhile."""

import contextlib
import json
import threading
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from datetime import date, datetime
from typing import TypeVar

from remefs.dream.dream import Dream, DreamOutcome, DreamParts
from remefs.dream.review import Pending, Review
from remefs.dream.units import Unit
from remefs.errors import RemefsError
from remefs.journal.checkout import Moved
from remefs.notes.claims import CLAIM_ID
from remefs.search.engine import SearchEngine
from remefs.search.query import standing_mask
from remefs.search.reply import Reply
from remefs.vault.changes import Author

T = TypeVar("T")
_PAUSES = (0.05, 0.5, 2.0)
_HITS_THAT_COUNT = 3


class Paused(RemefsError):
    """The chat model is out, or the day's tokens are spent."""


@dataclass
class DreamRunner:
    """What callers ask of the dream: to run, to show what waits, and to take a decision."""

    parts: DreamParts
    engine: SearchEngine
    decided: Callable[[Pending, bool], None]
    read_only: bool
    turn: threading.RLock = field(default_factory=threading.RLock)
    """Held while a dream runs."""

    def __post_init__(self) -> None:
        self._settings = self.parts.settings
        self.review = Review(self.parts, self.today)

    def today(self) -> date:
        return datetime.now(self._settings.zone).date()

    def dream(self, by: Author, *, dry_run: bool = False, between: Callable[[], None] = lambda: None) -> DreamOutcome:
        """`between` is called before each step, and may raise to stop. Nothing of that changeset is then written."""

        def once() -> DreamOutcome:
            while not self.engine.wait_current(0.1) and not self.engine.progress().error:
                between()
            dream = Dream(self.parts, self.today())
            dream.plan(between)
            return dream.preview() if dry_run else dream.commit(by)

        self._refuse_if_limited(writes=not dry_run)
        with self.turn, self.parts.archive.explaining():
            outcomes = [_patiently(once)]
            while outcomes[-1].more and not dry_run:
                outcomes.append(_patiently(once))
            paused = outcomes[-1].paused
            if paused or not dry_run:
                self.forget_answers()
        if paused and not any(outcome.report for outcome in outcomes):
            raise Paused(f"the dream is paused, and the cards stay pending: {paused}")
        report = "\n".join(outcome.report for outcome in outcomes)
        report += f"Some cards stay pending: {paused}\n" if paused else ""
        paths = tuple(dict.fromkeys(path for outcome in outcomes for path in outcome.paths))
        return DreamOutcome(standing_mask(self._settings).in_diff(report), paths, paused)

    def pending(self, at_most: int) -> list[Unit]:
        return [] if self._settings.only else Dream(self.parts, self.today()).pending(at_most)

    def waiting(self) -> int:
        return len(self.review.names())

    def proposals(self, names: list[str]) -> list[Pending]:
        """All of them, if none is named."""
        self._refuse_if_limited(writes=False)
        return [self.review.show(_name(name)) for name in names or self.review.names()]

    def reviews(self, names: list[str], *, as_json: bool) -> str:
        found, mask = self.proposals(names), standing_mask(self._settings)
        if as_json:
            rows = [asdict(pending) for pending in found]
            return json.dumps(mask.within({"proposals": rows}), ensure_ascii=False, indent=2) + "\n"
        if names:
            return mask.in_diff("\n".join(map(render_proposal, found)))
        lines = [f"{pending.name}  {pending.action}: {pending.text[:120]} ({pending.why})\n" for pending in found]
        advice = "\n`remefs review ID` shows one; `remefs review accept ID` or `reject ID` decides it.\n"
        return mask("".join(lines)) + advice if lines else "Nothing waits for review.\n"

    def decide(self, name: str, by: Author, *, accept: bool, version: str | None = None) -> str:
        """It does not wait for a dream: whichever commits second finds its files changed, and starts again."""
        self._refuse_if_limited(writes=True)
        with self.parts.archive.explaining():
            proposal = None
            with contextlib.suppress(RemefsError):  # One that cannot be applied can still be rejected.
                proposal = self.review.show(_name(name))
            said = _patiently(lambda: self.review.decide(_name(name), by, accept=accept, version=version))
        if proposal:
            self.decided(proposal, accept)
        return standing_mask(self._settings)(said)

    def note_use(self, reply: Reply) -> None:
        """A claim that searches still find does not fade."""
        for hit in reply.hits[:_HITS_THAT_COUNT]:
            for claim_id in CLAIM_ID.findall(hit.text) if not self.read_only else ():
                self.parts.usage.note(claim_id, self.today())

    def forget_answers(self) -> None:
        self.parts.judge.forget_answers()

    def _refuse_if_limited(self, *, writes: bool) -> None:
        if self._settings.only:
            raise RemefsError("the dream and its review reach the whole vault, so they cannot run with only=")
        if writes and self.read_only:
            raise RemefsError("the vault is read-only; mount it without -o ro")


def render_proposal(pending: Pending) -> str:
    return (
        f"# {pending.name}: {pending.action}\n\n{pending.text}\n\n"
        f"It waits because {pending.why}.\nEvidence: {' '.join(pending.evidence)}\n\n"
        f"````diff\n{pending.diff}````\n\n"
        f'Decide with `remefs review accept {pending.name}`, or `echo "reject {pending.name}" > view/control`.\n'
    )


def _name(typed: str) -> str:
    return typed.lower().removesuffix(".md")


def _patiently(attempt: Callable[[], T]) -> T:
    """Someone may be editing a note. Their edit stays, and the work is done again on top of it."""
    for pause in _PAUSES:
        try:
            return attempt()
        except Moved:
            time.sleep(pause)
    return attempt()
