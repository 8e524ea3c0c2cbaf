"""The dream put together, with review."""

import contextlib
import dataclasses
import json
import sqlite3
import threading
import time
from collections.abc import Callable
from datetime import date, datetime
from typing import Any, TypeVar

from remefs.config.settings import Settings
from remefs.dream.dream import Dream, Outcome, Parts
from remefs.dream.lookup import Lookup, Spot
from remefs.dream.model_judge import INSTRUCTIONS, SCHEMA
from remefs.dream.review import Pending, Review
from remefs.dream.units import Unit
from remefs.errors import RemefsError
from remefs.journal.archive import Archive
from remefs.journal.checkout import Moved
from remefs.memory.token_budget import TokenBudget
from remefs.models.chat import Chat
from remefs.models.endpoint import Endpoint
from remefs.notes.claims import CLAIM_ID, LASTING
from remefs.search.engine import SearchEngine
from remefs.search.query import standing_mask
from remefs.search.reply import Reply
from remefs.vault.changes import Author
from remefs.vault.vault import Vault

T = TypeVar("T")
_PAUSES = (0.05, 0.5, 2.0)
_ANSWER_TOKENS = 2000
_HITS_THAT_COUNT = 3


class DreamRunner:
    def __init__(
        self,
        vault: Vault,
        archive: Archive,
        engine: SearchEngine,
        settings: Settings,
        token_budget: TokenBudget,
        decided: Callable[[Pending, bool], None],
        *,
        read_only: bool,
    ) -> None:
        endpoint = Endpoint.from_environment("LLM")
        self._chat = Chat(endpoint) if endpoint else None
        self._vault = vault
        self._journal = archive.journal
        self._engine = engine
        self._settings = settings
        self._token_budget = token_budget
        self._decided = decided
        self._read_only = read_only
        self._answers: dict[str, Any] = {}
        self._used: dict[str, date] = {}
        lookup = Lookup(engine.read, self._by_meaning)
        ask = self._ask if endpoint else None
        self._parts = Parts(vault.folder, engine.reader, archive, lookup, settings, ask, self._last_used)
        self.review = Review(vault.folder, archive, lookup, settings, self.today)
        self.turn = threading.RLock()
        """Held while a dream runs."""

    def today(self) -> date:
        return datetime.now(self._settings.zone).date()

    def dream(self, by: Author, *, dry_run: bool = False, between: Callable[[], None] = lambda: None) -> Outcome:
        """`between` is called before each step, and may raise to stop. Nothing of that changeset is then written."""

        def once() -> Outcome:
            while not self._engine.is_nearly_current() and not self._engine.progress().error:
                between()
                time.sleep(0.02)
            dream = Dream(self._parts, self.today())
            dream.plan(between)
            return dream.preview() if dry_run else dream.commit(by)

        self._refuse_if_limited(writes=not dry_run)
        with self.turn, self._parts.archive.explaining():
            outcomes = [_patiently(once)]
            while outcomes[-1].more and not dry_run:
                outcomes.append(_patiently(once))
            paused = outcomes[-1].paused
            if paused or not dry_run:
                self.forget_answers()
        if paused and not any(outcome.report for outcome in outcomes):
            raise RemefsError(f"the dream is paused, and the cards stay pending: {paused}")
        report = "\n".join(outcome.report for outcome in outcomes)
        report += f"Some cards stay pending: {paused}\n" if paused else ""
        paths = tuple(dict.fromkeys(path for outcome in outcomes for path in outcome.paths))
        return Outcome(standing_mask(self._settings).in_diff(report), paths, paused)

    def pending(self, at_most: int) -> list[Unit]:
        return [] if self._settings.only else Dream(self._parts, self.today()).pending(at_most)

    def waiting(self) -> int:
        return len(self.review.names())

    def proposals(self, names: list[str]) -> list[Pending]:
        """All of them, if none is named."""
        self._refuse_if_limited(writes=False)
        return [self.review.show(_name(name)) for name in names or self.review.names()]

    def reviews(self, names: list[str], *, as_json: bool) -> str:
        found, mask = self.proposals(names), standing_mask(self._settings)
        if as_json:
            rows = [dataclasses.asdict(pending) for pending in found]
            return json.dumps(mask.within({"proposals": rows}), ensure_ascii=False, indent=2) + "\n"
        if names:
            return mask.in_diff("\n".join(map(render_proposal, found)))
        lines = [f"{pending.name}  {pending.action}: {pending.text[:120]} ({pending.why})\n" for pending in found]
        advice = "\n`remefs review ID` shows one; `remefs review accept ID` or `reject ID` decides it.\n"
        return mask("".join(lines)) + advice if lines else "Nothing waits for review.\n"

    def decide(self, name: str, by: Author, *, accept: bool) -> str:
        """It does not wait for a dream: whichever commits second finds its files changed, and starts again."""
        self._refuse_if_limited(writes=True)
        with self._parts.archive.explaining():
            proposal = None
            with contextlib.suppress(RemefsError):  # One that cannot be applied can still be rejected.
                proposal = self.review.show(_name(name))
            said = _patiently(lambda: self.review.decide(_name(name), by, accept=accept))
        if proposal:
            self._decided(proposal, accept)
        return standing_mask(self._settings)(said)

    def note_use(self, reply: Reply) -> None:
        """A claim that searches still find does not fade."""
        for hit in reply.hits[:_HITS_THAT_COUNT]:
            for claim_id in CLAIM_ID.findall(hit.text) if not self._read_only else ():
                if self._used.get(claim_id) != (today := self.today()):
                    self._used[claim_id] = today
                    with contextlib.suppress(sqlite3.Error):  # A full disk must not stop a search.
                        self._journal.set(f"used {claim_id}", today.toordinal())

    def forget_answers(self) -> None:
        """Drop what the model said, which is kept for a dream that has to try again or follows a dry run."""
        self._answers.clear()

    def _last_used(self, claim_id: str) -> date | None:
        saved = self._journal.get(f"used {claim_id}")
        return date.fromordinal(saved) if saved else None

    def _ask(self, request: str) -> Any:
        if self._chat and request not in self._answers:
            with self._token_budget.spending() as spent:
                self._answers[request] = self._chat.ask(INSTRUCTIONS, request, SCHEMA, _ANSWER_TOKENS, spent)
        return self._answers[request]

    def _by_meaning(self, text: str) -> list[Spot]:
        options = [("in", ":".join(LASTING)), ("k", "3"), ("hops", "0"), ("preset", "default")]
        hits = (
            self._engine.search(text.replace('"', " "), options, [], explain=False).hits if self._engine.vectors else ()
        )
        return [(hit.path, line) for hit in hits for line in range(hit.start_line, hit.end_line + 1)[:3]]

    def _refuse_if_limited(self, *, writes: bool) -> None:
        if self._settings.only:
            raise RemefsError("the dream and its review reach the whole vault, so they cannot run with only=")
        if writes and self._read_only:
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
