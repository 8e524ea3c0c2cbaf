"""History as one caller may see it and undo it."""

import time
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Any

from remefs.errors import NotAllowed, RemefsError
from remefs.journal.archive import Archive
from remefs.journal.checkout import Edit
from remefs.journal.history import Changes, Step
from remefs.journal.report import moment, render_changes
from remefs.journal.versions import Version
from remefs.journal.waiting import waiting_for_writers
from remefs.notes.moments import parse_moment
from remefs.vault.access import Access
from remefs.vault.changes import Author


class HistoryView:
    def __init__(self, archive: Archive, access: Access) -> None:
        self.access = access
        self._archive = archive
        self.history = archive.history

    def log(self, path: str, since: str | None, limit: int, *, diffs: bool) -> str:
        with self.explaining():
            changes = self._changes(path, since, limit)
            return render_changes(self.history, changes, diffs=diffs or self.history.is_file(path))

    def log_entries(self, path: str, since: str | None, limit: int) -> list[dict[str, Any]]:
        with self.explaining():
            changes = self._changes(path, since, limit)
        return [
            stamp._asdict()
            | {"time": moment(stamp.time), "files": [{"path": s.version.path, "action": s.action} for s in steps]}
            for stamp, steps in changes
        ]

    def steps(self, change: str) -> list[Step]:
        """What one change did to the files that are shown."""
        self._archive.catch_up()
        with self.explaining():
            versions = self.history.journal.select("change = ? ORDER BY n", change)
            return [self._veiled(self.history.step(version)) for version in versions if self.access.shows(version.path)]

    def explaining(self) -> AbstractContextManager[None]:
        """For use around `history`, so that a journal that fails raises `RemefsError`."""
        return self._archive.explaining()

    def read(self, version: Version) -> bytes:
        with self.explaining():
            return self._archive.journal.contents.read(version.digest or "")

    def undo(self, names: list[str], since: str | None, by: Author, *, dry_run: bool) -> list[str]:
        """`names` are the readings of what the user named, if anything. Returns what was done to each file."""
        undo = self._archive.undo

        def plan() -> list[Edit]:
            if since is not None:
                return undo.since(parse_moment(since, time.time(), end_of_day=False), names[-1] if names else "")
            return undo.named(*names) if names else undo.last()

        with waiting_for_writers(self._archive, by):
            self._archive.recorder.flush()
            # Refused before it is planned too, since a plan that fails names the file that stood in its way.
            named = self.history.journal.select("change = ?", names[0]) if names and self.access.folders else []
            self._refuse_hidden(version.path for version in named)
            if not (edits := plan()):
                raise RemefsError("there is nothing to undo: the files are as they were")
            self._refuse_hidden(edit.path for edit in edits)
            if not dry_run:
                self._archive.checkout.commit(edits, by)
        return [f"{'restored' if edit.content.digest else 'removed'} {edit.path}" for edit in edits]

    def _refuse_hidden(self, paths: Iterable[str]) -> None:
        if self.access.folders and not all(map(self.access.shows, paths)):
            raise NotAllowed("that change reaches outside only= or this caller's folders, and is undone only whole")

    def _changes(self, path: str, since: str | None, limit: int) -> Changes:
        start = 0.0 if since is None else parse_moment(since, time.time(), end_of_day=False)
        self._archive.catch_up()
        if not (self.history.is_folder(path) or self.history.is_file(path)):
            raise RemefsError(f"{path} has no history")
        changes = self.history.changes(path, start, limit)
        if self.access.folders:
            changes = [
                (stamp, [self._veiled(s) for s in steps if self.access.shows(s.version.path)])
                for stamp, steps in changes
            ]
        return [(stamp, steps) for stamp, steps in changes if steps]

    def _veiled(self, step: Step) -> Step:
        """A move from or to a hidden folder shows as a creation or a deletion."""
        other = self.history.journal.version(step.version.link) if step.version.link else None
        if other is None or self.access.shows(other.path):
            return step
        return Step(step.version._replace(link=None), None if step.version.digest else step.before)
