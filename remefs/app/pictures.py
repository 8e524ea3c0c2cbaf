"""What the reading of pictures needs from the layers above the index: history, and a chat model."""

import contextlib
import sqlite3
from collections.abc import Callable

from remefs.app.memory import Models
from remefs.errors import RemefsError
from remefs.journal.archive import Archive
from remefs.journal.changeset import Changeset
from remefs.journal.versions import CAPTURE
from remefs.layout import LOCAL, is_safe
from remefs.models.captions import Captioner
from remefs.models.chat import ServiceChat, Spent
from remefs.search.engine import SearchEngine
from remefs.vault.changes import Author
from remefs.vault.modes import Provenance


def start_reading_pictures(
    engine: SearchEngine, archive: Archive, models: Models, is_fetching: Callable[[], bool], *, read_only: bool
) -> None:
    captioner = Captioner(models.chat) if isinstance(models.chat, ServiceChat) and not read_only else None

    def keep(path: str, text: str, condition: Callable[[], bool]) -> bool:
        with contextlib.suppress(RemefsError, OSError, sqlite3.Error), archive.taking_in:
            if not read_only and is_safe(path) and not archive.eraser.unfinished and condition():
                changeset = Changeset(archive.checkout)
                changeset.write(path, text)
                (provenance := Provenance(archive.vault.folder)).add(path, [LOCAL])
                changeset.commit(Author("", CAPTURE), provenance)  # So that a bare undo passes over it.
                return True
        return False

    def caption(preview: str) -> str:
        if not captioner:
            return ""
        models.token_budget.refuse_if_spent()
        spent = Spent()
        try:
            return captioner.caption(preview, spent)
        finally:
            models.token_budget.add(spent)

    def gives_way() -> bool:
        """What another machine has read may be on its way."""
        return is_fetching() or bool(engine.indexer.pending and not engine.indexer.problem)

    engine.pictures.start(keep, caption, gives_way)
