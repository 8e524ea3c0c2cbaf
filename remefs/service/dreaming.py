"""The dream put together, with review and what is read from the digest."""

import threading
from collections.abc import Callable
from datetime import date, datetime
from typing import Any

from remefs.config.settings import Settings
from remefs.errors import RemefsError
from remefs.journal.archive import Archive
from remefs.service.finder import Finder
from remefs.vault.changes import Writer
from remefs.vault.vault import Vault


class Dreaming:
    def __init__(self, vault: Vault, archive: Archive, finder: Finder, settings: Settings) -> None:
        self._settings = settings
        self.turn = threading.RLock()
        """Held while a dream or a review runs."""

    def today(self) -> date:
        return datetime.now(self._settings.zone).date()

    def dream(self, by: Writer, *, dry_run: bool = False, between: Callable[[], None] = lambda: None) -> Any:
        raise RemefsError("the dream is not built yet")

    def decide(self, name: str, by: Writer, *, accept: bool) -> str:
        raise RemefsError("review is not built yet")

    def forget_answers(self) -> None:
        """Drop what the model said, which is kept in memory for a dream that has to try again."""
