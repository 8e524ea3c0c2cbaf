"""What the whole vault and each space have alike."""

from collections.abc import Callable
from pathlib import Path

from remefs.app.memory import MemoryParts, Models, Rooted
from remefs.config.settings import Settings
from remefs.context.following import Windows
from remefs.experience.experience import Experience
from remefs.experience.policy_store import PolicyStore
from remefs.journal.archive import Archive
from remefs.notes.masks import Mask
from remefs.search.engine import SearchEngine
from remefs.vault.throttle import Throttle
from remefs.vault.vault import Vault


class CommonParts:
    """A subclass sets these, and then has the rest made."""

    settings: Settings
    mask: Mask
    read_only: bool
    vault: Vault
    archive: Archive
    engine: SearchEngine

    def _make_memory(
        self,
        models: Models,
        own: Rooted,
        seen: Rooted,
        local: Path,
        throttle: Throttle,
        sync_now: Callable[[], None] | None = None,
    ) -> MemoryParts:
        """The arguments are those of `MemoryParts`. Nothing is started."""
        self.own_engine = own.engine
        """Without the spaces above or below."""
        self.policy_store = PolicyStore(local)
        logging = "off" if self.read_only else self.settings.experience
        self.experience = Experience(logging, local, self.vault.folder, self.archive, self.engine.reader)
        self.windows = Windows(self.vault.folder, self.vault.appends.only_grew, self.mask)
        memory = self.memory = MemoryParts(
            models,
            own,
            seen,
            self.settings,
            local,
            throttle,
            decided=self.experience.decided,
            sync_now=sync_now,
            read_only=self.read_only,
        )
        self.capture_worker, self.briefings = memory.capture_worker, memory.briefings
        self.dream_runner, self.dream_scheduler = memory.dream_runner, memory.dream_scheduler
        return memory
