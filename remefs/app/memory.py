"""Build what makes memory of a vault's files. Only here is it chosen what extracts, judges and reads language."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from remefs.capture.extractor import Extractor
from remefs.capture.model_extractor import ModelExtractor
from remefs.capture.neighbours import Neighbours
from remefs.capture.pipeline import Capture
from remefs.capture.rule_extractor import RuleExtractor
from remefs.capture.worker import CaptureWorker
from remefs.config.settings import Settings
from remefs.context.briefings import Briefings
from remefs.dream.decisions import Judge
from remefs.dream.dream import DreamParts
from remefs.dream.lookup import Lookup
from remefs.dream.model_judge import ModelJudge
from remefs.dream.review import Pending
from remefs.dream.rule_judge import RuleJudge
from remefs.dream.runner import DreamRunner
from remefs.dream.scheduler import DreamScheduler
from remefs.dream.taste import Taste
from remefs.dream.upkeep import ClaimUsage
from remefs.experience.taste_store import TasteStore
from remefs.journal.archive import Archive
from remefs.memory.token_budget import TokenBudget
from remefs.models.agent_chat import AgentChat
from remefs.models.choice import choose_chat
from remefs.nlp.essentials import essential
from remefs.nlp.language import Language
from remefs.nlp.learned.language import LearnedLanguage
from remefs.nlp.likeness import Meanings
from remefs.nlp.rules.language import RuleLanguage
from remefs.search.engine import SearchEngine
from remefs.search.query import standing_mask
from remefs.search.reply import BYTES_A_TOKEN
from remefs.vault.throttle import Throttle
from remefs.vault.vault import Vault

_A_SMALL_MODELS_SPAN, _MOST_ROOM = 1500, 4


class Rooted(NamedTuple):
    """Files, their history and their index, all under the same paths."""

    vault: Vault
    archive: Archive
    engine: SearchEngine


class Models:
    """What the root and every space share."""

    def __init__(self, settings: Settings, local: Path, *, is_trial: bool = False) -> None:
        self.language = _language(settings)
        self.chat = choose_chat(settings.chat)
        self.agent = self.chat if isinstance(self.chat, AgentChat) else None
        self.waits_at_limit = is_trial or not self.agent
        """An agent's quota may be gone for days, so the local path goes on. A trial must not mix the two."""
        self.token_budget = TokenBudget(local / "spent.json", settings.daily_tokens)
        self.meanings = Meanings(settings.embeddings)
        self.capture_turn, self.dream_turn = threading.Lock(), threading.RLock()
        """One of each for the vault, so that an erase can hold up all the work."""

    def close(self) -> None:
        if self.agent:
            self.agent.close()

    def limit(self) -> str | None:
        """Why the agent is not being asked."""
        if self.agent and self.token_budget.today().tokens >= self.token_budget.daily_tokens:
            return f"{self.agent.name} has used today's daily_tokens"
        return self.agent.limit if self.agent else None


class MemoryParts:
    """Capture, the dream, and what reads their claims. Nothing runs before `start`."""

    def __init__(
        self,
        models: Models,
        own: Rooted,
        seen: Rooted,
        settings: Settings,
        local: Path,
        throttle: Throttle,
        *,
        decided: Callable[[Pending, bool], None],
        sync_now: Callable[[], None] | None,
        read_only: bool,
    ) -> None:
        """Capture and the dream work on `own`. Briefings are made from `seen`, which also has what passes down.

        `decided` is told of each proposal that a person accepts or rejects. A vault with a remote has `sync_now`.
        """
        self._captures = settings.capture == "on"
        vault, archive, engine = own
        folder, mask = vault.folder, standing_mask(settings)
        self.language, self.chat, self.token_budget = models.language, models.chat, models.token_budget
        neighbours = Neighbours(folder, engine)
        extractor: Extractor = RuleExtractor(self.language)
        judge: Judge = RuleJudge(self.language)
        stand_in = None if models.waits_at_limit else extractor
        self.limit = models.limit
        if self.chat:
            span_bytes = settings.span_tokens * BYTES_A_TOKEN
            room = min(max(1, settings.span_tokens // _A_SMALL_MODELS_SPAN), _MOST_ROOM)
            extractor = ModelExtractor(self.chat, self.token_budget, neighbours, self.language, span_bytes, room)
            judge = ModelJudge(
                self.chat, self.token_budget, self.language, judge, room=room, waits=models.waits_at_limit
            )

        capture = Capture(folder, engine.reader, archive, neighbours, extractor, self.language, settings, stand_in)
        self.capture_worker = CaptureWorker(
            vault, archive.journal, engine, capture, throttle, settings.capture_after, read_only, models.capture_turn
        )
        usage = ClaimUsage(archive.journal)
        self.taste_store = store = TasteStore(local)
        self.taste = Taste(lambda: store.examples, models.meanings, self.language, essential)
        parts = DreamParts(
            folder, engine.reader, archive, Lookup(engine), settings, self.language, judge, usage, self.taste
        )
        self.dream_runner = DreamRunner(parts, engine, decided, read_only, models.dream_turn)
        self.dream_scheduler = DreamScheduler(
            self.dream_runner, vault, archive, settings, local, sync_now, read_only, throttle=throttle
        )
        # A prompt must not wait for a model.
        self.briefings = Briefings(seen.vault.folder, seen.engine, mask, RuleLanguage(), settings.vault_layout)

    def start(self) -> None:
        if self._captures:
            self.capture_worker.start()
        self.dream_scheduler.start()

    def close(self) -> None:
        try:
            self.dream_scheduler.close()
        finally:
            self.capture_worker.close()


def _language(settings: Settings) -> Language:
    """Whoever names a model of their own may want no download, so the classifiers are then used only if on disk."""
    if settings.embeddings == "off":
        return RuleLanguage()
    download = settings.embeddings in ("on", "multilingual")
    return LearnedLanguage(download=download, multilingual=settings.embeddings == "multilingual")
