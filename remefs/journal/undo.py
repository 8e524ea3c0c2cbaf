"""Work out the edits that take changes back. Nothing here writes."""

import os
from dataclasses import replace

from remefs.errors import RemefsError
from remefs.journal.checkout import Checkout, Edit
from remefs.journal.contents import ContentMissing
from remefs.journal.hand_edits import respect_hand_edits
from remefs.journal.history import History
from remefs.journal.journal import under
from remefs.journal.versions import CAPTURE, DELETED, FOLD, Content, Kind, Version, content_of
from remefs.notes.merge import MergeConflict, merge
from remefs.patterns import regex

_CHANGE = regex("[0-9a-f]{4,10}")


class Undo:
    def __init__(self, history: History, checkout: Checkout) -> None:
        self._history = history
        self._journal = history.journal
        self._checkout = checkout

    def last(self) -> list[Edit]:
        change = self._journal.value(
            "SELECT change FROM versions WHERE own AND kind = 'edit' AND program NOT IN (?, ?)"
            " ORDER BY time DESC, n DESC LIMIT 1",
            CAPTURE,
            FOLD,
        )
        if change is None:
            raise RemefsError("there is no change to undo on this machine")
        return self._revert_change(change)

    def named(self, change: str, name: str) -> list[Edit]:
        """The change if there is one of that name; else a file's last change, or the last deletion in a folder."""
        if _CHANGE.fullmatch(change) and (versions := self._journal.select("change GLOB ? ORDER BY n", change + "*")):
            if len({version.stamp.change for version in versions}) > 1:
                raise RemefsError(f"{change} starts the names of several changes; give more of it")
            return self._revert(versions)
        if self._history.is_folder(name) and not self._history.is_file(name):
            return self._restore_folder(name)
        if versions := self._journal.select("path = ? AND kind != 'merge' ORDER BY n DESC LIMIT 1", os.fsencode(name)):
            return self._revert_change(versions[0].stamp.change) if versions[0].link else self._revert(versions)
        raise RemefsError(f"{name} is neither a change nor a path with a history; see `remefs log`")

    def since(self, time: float, path: str) -> list[Edit]:
        then, now = self._history.at(path, time), self._history.at(path, float("inf"))
        wanted = {}
        for name in now:
            # What the file was before remefs first saw it is not known, so it goes back no further.
            was = then.get(name) or next(
                iter(self._journal.select("path = ? AND kind = 'found'", os.fsencode(name))), None
            )
            wanted[name] = content_of(was) if was else DELETED
        return self._edits(wanted)

    def restore(self, deletions: list[Version]) -> list[Edit]:
        return self._edits({deletion.path: self._before(deletion) for deletion in deletions})

    def _restore_folder(self, folder: str) -> list[Edit]:
        where = "path > ? AND path < ? AND superseded IS NULL AND digest IS NULL ORDER BY time DESC"
        deletions = self._journal.select(where, *under(folder))
        if not deletions:
            raise RemefsError(f"nothing is deleted in {folder}; use --since TIME to take back edits")
        if deletions[0].link:
            return self._revert_change(deletions[0].stamp.change)
        # Deletions a minute apart or less are taken for one clearing of the folder.
        count = next(
            (n for n in range(1, len(deletions)) if deletions[n - 1].stamp.time - deletions[n].stamp.time > 60), None
        )
        return self.restore([deletion for deletion in deletions[:count] if not deletion.link])

    def _revert_change(self, change: str) -> list[Edit]:
        return self._revert(self._journal.select("change = ? ORDER BY n", change))

    def _revert(self, versions: list[Version]) -> list[Edit]:
        wanted = {}
        for version in versions:
            if version.kind == Kind.FOUND:
                raise RemefsError(f"{version.path} has not changed since remefs first saw it")
            before, now = self._before(version), self._checkout.recorded(version.path).digest
            wanted[version.path] = (
                before if now in (version.digest, before.digest) else self._without(version, before, now)
            )
        respect_hand_edits(self._checkout, versions, wanted)
        moves = {
            v.path: arrival.path for v in versions if not v.digest and (arrival := self._journal.version(v.link or ""))
        }
        edits = self._edits(wanted)
        deleted = {edit.path for edit in edits if not edit.content.digest}
        return [
            replace(e, moved_from=moves[e.path]) if moves.get(e.path) in deleted and e.content.digest else e
            for e in edits
        ]

    def _before(self, version: Version) -> Content:
        parent = self._journal.version(version.parents[0]) if version.parents else None
        return content_of(parent) if parent else DELETED

    def _without(self, version: Version, before: Content, now: str | None) -> Content:
        """The file as it is now, less what `version` did to it."""
        if not now:
            raise RemefsError(f"{version.path} has since been moved or deleted; undo that first, or use --since TIME")
        try:
            if not version.digest or (version.link and not before.digest):
                raise MergeConflict
            read = self._journal.contents.read
            old = read(before.digest) if before.digest else b""
            result = self._checkout.revised(
                Content(now, mode=version.mode), merge(read(version.digest), read(now), old, prose=True)
            )
            if result.digest == now:
                raise MergeConflict
            return result
        except ContentMissing:
            raise RemefsError(f"that version of {version.path} is past the history that is kept") from None
        except MergeConflict:
            advice = "undo the later changes first, or use --since TIME"
            raise RemefsError(f"{version.path} has changed again in the same place; {advice}") from None

    def _edits(self, wanted: dict[str, Content]) -> list[Edit]:
        edits = [Edit(path, content, self._checkout.recorded(path).digest) for path, content in wanted.items()]
        return [edit for edit in edits if edit.content.digest != edit.read]
