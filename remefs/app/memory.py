"""Build what makes memory of a vault's files. Only here is it chosen what extracts, judges and reads language."""

from collections.abc import Callable
from pathlib import Path

from remefs.app.doctor import Doctor
from remefs.capture.model_extractor import ModelExtractor
from remefs.capture.neighbours import Neighbours
from remefs.capture.pipeline import Capture
from remefs.capture.rule_extractor import RuleExtractor
from remefs.capture.worker import CaptureWorker
from remefs.config.settings import Settings
from remefs.context.briefings import Briefings
from remefs.dream.review import Pending
from remefs.dream.runner import DreamRunner
from remefs.dream.scheduler import DreamScheduler
from remefs.journal.archive import Archive
from remefs.memory.token_budget import TokenBudget
from remefs.models.chat import Chat
from remefs.models.endpoint import Endpoint
from remefs.search.engine import SearchEngine
from remefs.search.query import standing_mask
from remefs.vault.throttle import Throttle
from remefs.vault.vault import Vault


class MemoryParts:
    """Capture, the dream, and what reads their claims. Nothing runs before `start`."""

    def __init__(
        self,
        vault: Vault,
        archive: Archive,
        engine: SearchEngine,
        settings: Settings,
        local: Path,
        throttle: Throttle,
        *,
        decided: Callable[[Pending, bool], None],
        sync_now: Callable[[], None] | None,
        read_only: bool,
    ) -> None:
        """`decided` is told of each proposal that a person accepts or rejects. A vault with a remote has `sync_now`."""
        self._settings, self._engine = settings, engine
        folder, mask, light = vault.folder, standing_mask(settings), settings.layout == "light"
        self.token_budget = budget = TokenBudget(local / "spent.json", settings.daily_tokens)
        endpoint, neighbours = Endpoint.from_environment("LLM"), Neighbours(folder, engine.read)
        writer = ModelExtractor(Chat(endpoint), budget, neighbours.known_about) if endpoint else RuleExtractor()
        capture = Capture(folder, engine.reader, archive, neighbours, writer, light=light, settings=settings)
        self.capture_worker = CaptureWorker(
            vault, archive.journal, capture, throttle, settings.capture_after, read_only=read_only
        )
        self.dream_runner = DreamRunner(vault, archive, engine, settings, budget, decided, read_only=read_only)
        self.dream_scheduler = DreamScheduler(
            self.dream_runner, vault, archive, settings, local, shared=bool(sync_now), sync_now=sync_now
        )
        self.briefings = Briefings(folder, engine, mask, light=light)
        self.doctor = Doctor(folder, engine, mask)

    def start(self) -> None:
        if self._settings.capture == "on":
            self.capture_worker.start(self._engine.is_nearly_current)
        self.dream_scheduler.start()

    def close(self) -> None:
        try:
            self.dream_scheduler.close()
        finally:
            self.capture_worker.close()
