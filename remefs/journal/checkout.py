"""Put versions on disk: those from other replicas, and changesets of this one.

Versions are committed to the journal first and their paths marked unsettled, so after a crash the same code
finishes the job.
"""

import contextlib
import os
import secrets
import shutil
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from remefs.errors import RemefsError, cause
from remefs.journal.contents import ContentMissing
from remefs.journal.journal import Journal, OnDisk
from remefs.journal.recorder import Recorder
from remefs.journal.resolver import Resolver
from remefs.journal.versions import DELETED, Content, Stamp, Version, content_of, make_version
from remefs.layout import is_kept, is_safe
from remefs.vault.changes import Author
from remefs.vault.displaced import Extent
from remefs.vault.folder import flush_to_disk, signature
from remefs.vault.installer import Installer, OpenForWriting
from remefs.vault.vault import Vault

_BATCH = 1000
_AT_ONCE = 50
"""Files in one transaction, which a write through the mount waits for."""
_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL


class Moved(RemefsError):
    """A file changed, or is being written, since it was read. Try again later."""


@dataclass(frozen=True, slots=True)
class Edit:
    path: str
    content: Content
    read: str | None
    """The digest that the file must still have; None if it must not exist."""
    moved_from: str | None = None
    """Another path of the changeset, which is deleted in this one's favour."""


class Blocked(Moved):
    """A changeset was refused, since a program has one of its files open for writing."""

    def __init__(self, reason: str, edits: Sequence[Edit]) -> None:
        super().__init__(reason)
        self.edits = edits


class Checkout:
    def __init__(self, vault: Vault, journal: Journal, recorder: Recorder) -> None:
        self._vault = vault
        self._journal = journal
        self._recorder = recorder
        self._installer = Installer(vault)
        self._resolver = Resolver(journal)
        self._staging = journal.file.with_name("staging")
        self._busy = threading.RLock()
        self.blocked: dict[str, str] = {}
        """Unsettled paths, and what they wait for."""
        self.stuck = 0
        """How many of those wait for more than a writer to close them."""
        self._open_here: set[str] = set()
        shutil.rmtree(self._staging, ignore_errors=True)
        vault.displaced.resume()

    @property
    def can_go_on(self) -> bool:
        """Whether a file that `settle` had to leave to its writer has been closed since."""
        return not all(map(self._vault.has_writer, list(self._open_here)))

    def is_open(self, edits: Sequence[Edit]) -> bool:
        """Whether a program has one of their files open for writing."""
        return any(self._vault.has_writer(edit.path) for edit in edits)

    def current(self, path: str) -> Content:
        """What a file holds now, with the changes that wait for its writer. Its digest is what `Edit.read` takes."""
        self._recorder.record(path)
        return self.recorded(path)

    def recorded(self, path: str) -> Content:
        """Like `current`, as of the last time that the file was recorded."""
        versions = self._latest(path)
        version = self._journal.version(versions[0]) if versions else None
        return content_of(version) if version else DELETED

    def read(self, content: Content) -> bytes:
        return self._journal.contents.read(content.digest) if content.digest else b""

    def revised(self, content: Content, data: bytes) -> Content:
        digest, size = self._journal.contents.store_bytes(data, content.digest)
        return content if digest == content.digest else Content(digest, size, self._journal.clock(), content.mode)

    def commit(self, edits: Sequence[Edit], by: Author, *, defer: bool = False) -> str:
        """Apply a changeset whole or not at all, and return its name. Raises `Moved` if it is stale.

        A file open for writing raises `Blocked`. With `defer` its edit is committed with the others, and is merged
        into the file once that is closed, as another replica's would be.
        """
        stamp = self._journal.stamp(by)
        with self._busy:
            # History gets the known changes first. A flush would walk all of the state's folder too.
            self._vault.watcher.drain()
            self._recorder.record_due(everything=True)
            if any(edit.path in self._open_here for edit in edits):
                self.settle()
            with self._staged({edit.path: edit.content for edit in edits}) as drafts, self._journal.lock:
                seen = self._look(edits, defer)
                deleted = {edit.path for edit in edits if not edit.content.digest}
                parents = {edit.path: self._check(edit, deleted, held=edit.path not in seen) for edit in edits}
                with self._journal.writing():
                    versions = _versions(edits, parents, stamp)
                    for version in versions:
                        self._journal.add(version)
                self._journal.make_durable()
                for version in sorted(versions, key=lambda version: version.digest is not None):
                    if (path := version.path) in seen:
                        self._place([version], drafts.get(path), seen[path])
                    else:
                        self._open_here.add(path)
                        self.blocked = self.blocked | {path: f"{path} is open for writing here"}
        return stamp.change

    def settle(self, progress: Callable[[int], None] = lambda left: None) -> None:
        """Merge and write whatever is unsettled. What cannot be written now stays so, in `blocked`."""
        with self._busy:
            blocked: dict[str, str] = {}
            self._open_here.clear()
            due = "SELECT path FROM unsettled WHERE NOT arriving"
            while paths := [path for path in self._journal.paths(due) if path not in blocked]:
                wanted = self._resolve_all(self._add_new(paths, progress), blocked)
                # Deletions go first: a folder may be about to take a file's name.
                order = sorted(wanted, key=lambda path: wanted[path][0].digest is not None)
                for start in range(0, len(order), _BATCH):
                    progress(len(order) - start)
                    self._write({path: wanted[path] for path in order[start : start + _BATCH]}, blocked)
            self.blocked, self.stuck = blocked, len(blocked.keys() - self._open_here)

    def _add_new(self, paths: list[str], progress: Callable[[int], None]) -> list[str]:
        """The quick way for files that are simply new, as in a first download. Returns the other paths."""
        added: set[str] = set()
        for start in range(0, len(paths), _BATCH):
            batch = paths[start : start + _BATCH]
            with self._journal.lock:
                new = self._resolver.uncontested(batch)
                latest = self._journal.value("SELECT max(n) FROM versions")
            if not new:
                continue
            progress(len(paths) - len(added))
            incomplete: dict[str, str] = {}
            with self._staged({path: content_of(heads[0]) for path, heads in new.items()}, incomplete) as drafts:
                ready = [heads[0] for path, heads in new.items() if path not in incomplete]
                for at in range(0, len(ready), _AT_ONCE):
                    added.update(self._add_together(ready[at : at + _AT_ONCE], drafts, latest))
        return [path for path in paths if path not in added]

    def _add_together(self, heads: list[Version], drafts: dict[str, Path], latest: int) -> list[str]:
        """After a crash in here the paths are still unsettled, and the recorder knows the files by their digests."""
        journal, added = self._journal, []
        with journal.writing():
            overtaken = set(journal.paths("SELECT path FROM versions WHERE n > ?", latest))
            for head in heads:
                if head.path in overtaken:
                    continue
                try:
                    placed = self._installer.add(head.path, drafts[head.path])
                except OSError:  # The usual way merges with what is there, or says what is wrong.
                    continue
                del drafts[head.path]
                seen = signature(placed) if placed.st_size == head.size else ""
                journal.set_on_disk(head.path, OnDisk((head.id,), head.digest, seen))
                added.append(head.path)
            journal.db.executemany("DELETE FROM unsettled WHERE path = ?", [(os.fsencode(path),) for path in added])
        return added

    def _resolve_all(self, paths: list[str], blocked: dict[str, str]) -> dict[str, list[Version]]:
        wanted = {}
        for path in paths:
            try:
                self._recorder.record(path)
                with self._journal.writing():
                    heads = self._resolver.resolve(path)
                    if not (heads[0].digest and self._resolver.make_way(path)):
                        wanted[path] = heads
            except ContentMissing:
                blocked[path] = "part of it has not arrived yet"
        return wanted

    def _write(self, wanted: dict[str, list[Version]], blocked: dict[str, str]) -> None:
        differing = {
            path: content_of(heads[0])
            for path, heads in wanted.items()
            if heads[0].digest != self._journal.on_disk(path).digest
        }
        with self._staged(differing, blocked) as drafts:
            for path, heads in wanted.items():
                try:
                    if path not in blocked:
                        self._write_one(heads, drafts.get(path), path in differing)
                except (OSError, OpenForWriting) as error:
                    blocked[path] = cause(error)
                    if isinstance(error, OpenForWriting):
                        self._open_here.add(path)

    def _write_one(self, heads: list[Version], draft: Path | None, differs: bool) -> None:
        path = heads[0].path
        with self._journal.lock:
            if seen := self._installer.look(path) if differs else None:
                self._recorder.record(path)
            if self._journal.heads(path) != heads or differs != (heads[0].digest != self._journal.on_disk(path).digest):
                return  # Something was written meanwhile, and is merged in the next pass.
            if seen:
                self._place(heads, draft, seen)
            else:
                self._settled(heads, self._journal.on_disk(path).signature)

    def _place(self, heads: list[Version], draft: Path | None, seen: Extent) -> None:
        self._installer.install(heads[0].path, draft, seen, heads[0].mode)
        placed = self._vault.folder.find(heads[0].path) if draft else None
        # If it is not the draft's size, someone has written already, and the file must be read again.
        self._settled(heads, signature(placed) if placed and placed.st_size == heads[0].size else "")

    def _settled(self, heads: list[Version], seen: str) -> None:
        path = heads[0].path
        with self._journal.writing():
            self._journal.set_on_disk(path, OnDisk(tuple(head.id for head in heads), heads[0].digest, seen))
            unsent = "id = ? AND segment IS NULL"
            self._journal.footprints.leave_merged(heads, lambda name: self._journal.select(unsent, name))
            if len(heads) == len(self._journal.heads(path)):
                self._journal.rows("DELETE FROM unsettled WHERE path = ?", os.fsencode(path))

    @contextlib.contextmanager
    def _staged(self, contents: dict[str, Content], blocked: dict[str, str] | None = None) -> Iterator[dict[str, Path]]:
        """Write each content to a file that only needs renaming, and is safe from a power cut. Unused ones go."""
        drafts: dict[str, Path] = {}
        batch = secrets.token_hex(8)
        try:
            self._staging.mkdir(exist_ok=True)
            for path, content in contents.items():
                if content.digest:
                    drafts[path] = self._staging / f"{batch}-{len(drafts)}"
                    try:
                        # An undo or a move keeps the mode, whatever the umask.
                        chunks = self._journal.contents.stream(content.digest)
                        _write_draft(drafts[path], chunks, content, exact_mode=blocked is None)
                    except ContentMissing:
                        if blocked is None:
                            raise ContentMissing(f"that version of {path} is no longer kept") from None
                        blocked[path] = "part of it has not arrived yet"
            flush_to_disk(list(drafts.values()))
            yield drafts
        finally:
            for draft in drafts.values():
                draft.unlink(missing_ok=True)

    def _look(self, edits: Sequence[Edit], defer: bool) -> dict[str, Extent]:
        """Leaves out the files that are open for writing, if their edits can wait."""
        seen = {}
        for edit in edits:
            if not (is_safe(edit.path) and is_kept(edit.path)):
                raise RemefsError(f"{edit.path} is not a path whose history is kept")
            try:
                seen[edit.path] = self._installer.look(edit.path)
            except OpenForWriting as error:
                if not (defer and edit.content.digest):
                    raise Blocked(str(error), edits) from None
        return seen

    def _check(self, edit: Edit, deleted: set[str], *, held: bool) -> tuple[str, ...]:
        """Returns the versions that the edit follows."""
        self._recorder.record(edit.path)
        on_disk = self._journal.on_disk(edit.path)
        if (self.recorded(edit.path).digest if held else on_disk.digest) != edit.read:
            if held and (base := self._only_appended_to(edit)):
                return (base.id,)
            raise Moved(f"{edit.path} has just changed; try again")
        if edit.content.digest and (obstacle := self._installer.obstacle(edit.path, deleted)):
            raise RemefsError(f"cannot write {edit.path}: {obstacle}")
        return self._latest(edit.path) if held else on_disk.versions

    def _only_appended_to(self, edit: Edit) -> Version | None:
        """The version that was read, if the file has only grown since. A busy log would never keep still for long."""
        where = "path = ? AND digest = ? ORDER BY n DESC LIMIT 1"
        for base in self._journal.select(where, os.fsencode(edit.path), edit.read):
            with contextlib.suppress(ContentMissing):
                if self.read(self.recorded(edit.path)).startswith(self.read(content_of(base))):
                    return base
        return None

    def _latest(self, path: str) -> tuple[str, ...]:
        if path in self._open_here:
            with contextlib.suppress(ContentMissing), self._journal.writing():
                return tuple(head.id for head in self._resolver.resolve(path))
        return self._journal.on_disk(path).versions


def _write_draft(draft: Path, chunks: Iterable[bytes], content: Content, *, exact_mode: bool) -> None:
    """With no file object, which would double the system calls for a note."""
    fd = os.open(draft, _NEW_FILE, content.mode | 0o400)
    try:
        if exact_mode:
            os.fchmod(fd, content.mode | 0o400)
        for chunk in chunks:
            while chunk:
                chunk = chunk[os.write(fd, chunk) :]
        os.utime(fd, (content.modified, content.modified))
    finally:
        os.close(fd)


def _versions(edits: Sequence[Edit], parents: dict[str, tuple[str, ...]], stamp: Stamp) -> list[Version]:
    def version(edit: Edit, link: str | None) -> Version:
        return make_version(edit.path, parents[edit.path], edit.content, stamp, link=link)

    arrivals = {edit.moved_from: version(edit, parents[edit.moved_from][0]) for edit in edits if edit.moved_from}
    links = {source: arrival.id for source, arrival in arrivals.items()}
    return [*arrivals.values(), *(version(edit, links.get(edit.path)) for edit in edits if not edit.moved_from)]
