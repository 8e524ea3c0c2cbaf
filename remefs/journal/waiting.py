"""Let a person's change wait for a program that has one of its files open, and then keep the work of both."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from remefs.journal.archive import Archive
from remefs.journal.checkout import Blocked, Checkout, Edit, Moved
from remefs.journal.contents import ContentMissing
from remefs.journal.versions import Content
from remefs.notes.merge import MergeConflict, merge
from remefs.vault.changes import Author

PATIENCE = 10.0
_POLL = 0.02


@contextlib.contextmanager
def waiting_for_writers(archive: Archive, by: Author) -> Iterator[None]:
    """For use around the planning and the commit of a changeset. Raises `Moved` if it cannot be applied."""
    try:
        with archive.taking_in, archive.explaining():
            yield
    except Blocked as blocked:
        _commit_once_closed(archive, blocked, by)


def _commit_once_closed(archive: Archive, blocked: Blocked, by: Author) -> None:
    """No lock is held meanwhile, so that other files can be changed."""
    checkout, deadline = archive.checkout, time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        time.sleep(_POLL)
        if not checkout.is_open(blocked.edits):
            with archive.taking_in, archive.explaining():
                edits = _on_top(checkout, blocked.edits)
                with contextlib.suppress(Moved):  # The writer is back.
                    checkout.commit(edits, by)
                    return
    raise Moved(f"{blocked}, so nothing was changed; try again once the program that writes it has closed it")


def _on_top(checkout: Checkout, edits: Sequence[Edit]) -> list[Edit]:
    """The same changes, made to the files as they are now."""
    read = {edit.path: edit.read for edit in edits}
    now = {edit.path: checkout.current(edit.path) for edit in edits}
    leaving = {edit.moved_from for edit in edits}
    renewed = []
    for edit in edits:
        source, content = edit.moved_from or edit.path, edit.content
        if edit.moved_from and now[edit.path].digest != edit.read:
            raise Moved(f"{edit.path} has just been made, so nothing was changed")
        if now[source].digest != read[source] and edit.path not in leaving:
            content = _merged(checkout, source, Content(read[source]), content, now[source])
        renewed.append(replace(edit, content=content, read=now[edit.path].digest))
    return renewed


def _merged(checkout: Checkout, path: str, base: Content, mine: Content, theirs: Content) -> Content:
    if mine.digest and theirs.digest:
        with contextlib.suppress(MergeConflict, ContentMissing):
            return checkout.revised(mine, merge(*map(checkout.read, (base, mine, theirs)), prose=True))
    raise Moved(f"another program has just written to {path}, so nothing was changed; look at it and try again")
