"""One caller's view of a vault."""

import contextlib
import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import cast

from remefs.app.spaces import SpaceParts
from remefs.app.wiring import App
from remefs.config.folders import join_folders
from remefs.context.briefing import Briefer
from remefs.errors import Conflict, NotAllowed, NotFound, RemefsError
from remefs.journal.archive import Archive
from remefs.journal.changeset import Changeset
from remefs.journal.checkout import Moved
from remefs.journal.subarchive import SubArchive, SubJournal, ever_withheld
from remefs.journal.waiting import waiting_for_writers
from remefs.layout import ABOVE, FOLDERS, SCRATCH, holds_memory, is_dot_folder, is_in, is_kept, is_private, is_safe
from remefs.notes.claims import holds_claims
from remefs.patterns import regex
from remefs.search.engine import DEFAULTS, SearchEngine
from remefs.search.notices import incomplete
from remefs.search.reply import Reply
from remefs.vault.access import Access, Caller
from remefs.vault.changes import Author
from remefs.vault.subvault import Sight
from remefs.vault.withholding import parts_of_sessions

_FIRST_INDEX = 60.0
_ARRIVING = incomplete("notes are still arriving from other machines")
_CONTROL = regex(r"[\x00-\x1f\x7f]")


def no_file(path: str) -> NotFound:
    """The same for what is hidden and for what is absent."""
    return NotFound(f"there is no file {path[:200]!r} in the vault; give a path from its root")


@dataclass(frozen=True, slots=True)
class Request:
    """What an operation works with: the vault's parts, and a caller whose access is within the vault's own limits."""

    app: App | SpaceParts
    """The caller's vault: its space, if it is in one."""
    caller: Caller

    @property
    def sight(self) -> Sight:
        return replace(Sight() if isinstance(self.app, App) else self.app.sight, folders=self.access.folders)

    @property
    def whole(self) -> App:
        """For what only the whole vault has, such as sync and erase."""
        if not isinstance(self.app, App):
            raise NotAllowed("that concerns the whole vault, and this caller is in a space")
        return self.app

    def past(self) -> Archive:
        """History as this caller sees it. A note that was ever withheld from it has none."""
        sight, own = self.sight, self.app.archive
        if not sight.folders:
            return own
        whole, without = cast(SubArchive, own).whole if sight.space else own, []
        if parts_of_sessions(sight.folders):
            whole.catch_up()
            with whole.explaining():
                without = ever_withheld(SubJournal(whole.journal, sight.space, sight.folders), sight)
        return cast(Archive, SubArchive(whole, sight.space, sight.folders, without))

    @property
    def mountpoint(self) -> str | None:
        return self.app.mountpoint()

    @property
    def access(self) -> Access:
        return self.caller.access

    @property
    def by(self) -> Author:
        return self.caller.by

    @property
    def name(self) -> str:
        """Tells programs apart in the log of experience, and names none. The mount and the commands share one."""
        if not self.caller.is_program:
            return ""
        return hashlib.sha256(ascii((*self.by[:2], self.access.folders)).encode()).hexdigest()[:12]

    def shows(self, path: str) -> bool:
        """What is hidden, as `.git` and `.env` are, and remefs's own state, are no part of the memory."""
        folder, _, name = path.rpartition("/")
        inside = holds_memory(folder) or (is_in(path, SCRATCH) and not is_dot_folder(folder))
        # A disk may take `Metadata` for `metadata`.
        hidden = (name.startswith(".") and not name.lower().endswith(".md")) or is_private(path.casefold())
        return is_safe(path) and inside and not hidden and self.access.shows(path)

    def path(self, path: str) -> str:
        """What may not be seen is as good as absent."""
        if not self.shows(path):
            raise no_file(path)
        return path

    def path_to_write(self, path: str) -> str:
        if self.access.space and is_in(path, ABOVE):  # First, so that no refusal tells of a note that is withheld.
            Sight(self.access.space).to_write(path)
        if not self.shows(path) or not is_kept(path) or path in FOLDERS or _CONTROL.search(path):
            raise NotAllowed(f"{path[:200]!r} is not a place where this caller may keep a note")
        if space := self.access.space:
            Sight(space).to_write(path)
        return path

    def engine(self, *, unasked: bool) -> SearchEngine:
        """The owner can search every space, but what comes `unasked` at the root is the root's alone."""
        return self.app.own_engine if unasked and not self.access.space else self.app.engine

    def wait_for_index(self, *, unasked: bool = False) -> None:
        """A program that has only just opened the vault must not take it for empty."""
        engine = self.engine(unasked=unasked)
        if not (self.mountpoint or engine.has_caught_up):
            engine.wait_current(_FIRST_INDEX)

    def search(
        self,
        text: str,
        options: Iterable[tuple[str, str]],
        *,
        explain: bool,
        unasked: bool = False,
        counts: bool = True,
    ) -> Reply:
        """A bad question raises `RemefsError` for a program, and is answered with the error for anyone else.

        Only a search that `counts` keeps claims alive, and is learned from.
        """
        app, options, is_program = self.app, list(options), self.caller.is_program
        only = self.access.folders
        if is_program:
            self.wait_for_index(unasked=unasked)
        notices = [_ARRIVING] if app.is_fetching else []
        policy = DEFAULTS if only else app.policy_store.policy  # The learned one holds words from the whole vault.
        engine = self.engine(unasked=unasked)
        reply = engine.search(text, options, notices, explain=explain, access=self.access, policy=policy)
        if counts:
            claims = [hit for hit in reply.hits if holds_claims(hit.path)]  # Elsewhere an id may be a hidden claim's.
            app.dream_runner.note_use(replace(reply, hits=tuple(claims)) if only else reply)
            within = [("in", join_folders(only))] if only and "in" not in dict(options) else []
            app.experience.searched(reply, options + within, self.name, teaches=self.access.write)
        if reply.error and is_program:
            raise RemefsError(reply.mask(reply.error))
        return reply.for_limited_caller() if only else reply

    def briefer(self) -> Briefer:
        def search(text: str, options: Iterable[tuple[str, str]]) -> Reply:
            with self.app.experience.unasked():
                return self.search(text, options, explain=False, unasked=True)

        return self.app.briefings.briefer(self.access, search)

    @contextlib.contextmanager
    def changing(self) -> Iterator[Changeset]:
        """Callers take turns, so only a writer that does not come through here can cause a `Conflict` here."""
        archive = self.app.archive
        try:
            with waiting_for_writers(archive, self.by):
                archive.recorder.record_due(everything=True)  # A backlog is cleared before appends are made to wait.
                with self.app.appender.turn:
                    yield (changeset := Changeset(archive.checkout))
                    changeset.commit(self.by, defer=False)
        except Moved as error:
            raise Conflict(str(error)) from None
