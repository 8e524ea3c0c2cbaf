"""One round of sync: pull, merge, push, mirror."""

import hashlib
import io
import secrets
import socket
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from remefs_backends.store import Entry, Store

from remefs.errors import RemefsError
from remefs.journal.archive import Archive
from remefs.journal.erase.applier import erasure_ids
from remefs.sync.deletes import allow_deletes, gone_from_bucket, held_deletes, hold_gone_from_bucket, live_files
from remefs.sync.erasures import Erasures
from remefs.sync.external_changes import ExternalChanges
from remefs.sync.format import INDEX, LOG, marker_key, read_head_key, read_marker
from remefs.sync.inbox import Inbox, replace_segments
from remefs.sync.mirror import Mirror
from remefs.sync.mirror_state import MirrorState
from remefs.sync.modes import Modes
from remefs.sync.outbox import Outbox
from remefs.sync.plan import is_mass_delete
from remefs.sync.succession import has_written, predecessor_of
from remefs.sync.transfers import TransferPool
from remefs.vault.changes import this_process

WRITING = "Writing files"
_GARBAGE_A_ROUND = 2
_TRIES = 3


@dataclass(frozen=True)
class SyncOptions:
    full: bool = False
    """Also list the whole bucket, to find other tools' files."""
    thorough: bool = False
    """Leave nothing for later: files still being written, and plain copies of large ones."""
    deletes: Literal["allow", "restore"] | None = None
    """What to do with a mass delete."""
    adopt: bool = False
    """Share this vault through a store that is empty or holds another."""


class WrongVault(RemefsError):
    """The store does not hold the vault that this replica belongs to."""


class Replica:
    def __init__(
        self,
        archive: Archive,
        store: Store,
        *,
        workers: int = 32,
        progress: Callable[[str, int], None] = lambda *_: None,
    ) -> None:
        """`progress` hears of each step and how much of it is left. It may raise to end the round."""
        self._archive = archive
        self._journal = journal = archive.journal
        self._store = store
        self._progress = progress
        self._modes = Modes(archive.vault.folder, journal)
        self._predecessor = predecessor_of(journal)
        self._become(self._identify())
        pool = TransferPool(workers, progress)
        self._external_changes = ExternalChanges(journal, archive.eraser, store, pool)
        self._mirror = Mirror(journal, store, self._modes, pool, self._external_changes)
        self.caught_up = False
        """Whether what the store held has been put on disk at least once since this object was made."""

    @property
    def problems(self) -> dict[str, str]:
        return self._inbox.problems | self._external_changes.problems | self._mirror.problems

    @property
    def plain_files_behind(self) -> int:
        return self._mirror.behind

    def round(self, order: SyncOptions) -> None:
        """Raises `StoreError` or `RemefsError`. A round may end at any step; the next carries on."""
        with self._archive.taking_in:
            self._external_changes.sightings.clear()
            self._archive.eraser.finish()
            if order.thorough:
                self._archive.recorder.flush()
            if self._archive.checkout.blocked:  # What has arrived already does not wait for the network.
                self._settle()
            joining = self._pull(order.adopt)
            self._settle()
            sweeping = self._erasures.sweep_is_due(full=order.full)
            if sweeping:
                segments = [entry.key for entry in self._store.list(LOG)]
                self._pull()  # After the listing, so that all of it is known here before any of it is deleted.
                self._settle()
                sweeping = self._inbox.is_whole()
                outdated = self._erasures.outdated(segments)
            if order.full or joining or order.deletes or sweeping:
                self._scan(order)
            self.caught_up = True
            if self._journal.is_incomplete and self._inbox.is_whole():
                self._journal.set("incomplete", None)
            self._decide_deletes(order)
            pushed = self._push()
            for _ in range(_TRIES):
                if not self._mirror.update(large_too=order.thorough or sweeping, leave=gone_from_bucket(self._journal)):
                    break
                self._judge_sightings()
                self._settle()
                self._push()
            pushed |= self._push()
            if order.full:
                self._outbox.repack_stale()
            self._outbox.clear_garbage(-1 if order.full else _GARBAGE_A_ROUND if pushed else 0)
            if sweeping and not self._external_changes.sightings:
                self._erasures.sweep(*outdated)
            self._archive.eraser.applier.clear_litter()

    def _pull(self, adopt: bool = False) -> bool:
        """Returns whether the store was new to remefs, and so may hold other tools' files."""
        entries = list(self._store.list(INDEX))
        fresh = self._check_vault(entries, adopt)
        before = erasure_ids(self._journal)
        self._erasures.exchange(entries)
        self._inbox.pull({replica: entry for entry in entries if (replica := read_head_key(entry.key))})
        self._erasures.publish()
        if (
            self._predecessor not in ("", self.id)
            and self._inbox.is_whole()
            and not has_written(self._journal, self.id)
        ):
            self._journal.set("replica", self._predecessor)
            self._become(self._predecessor)
        if erasure_ids(self._journal) != before:
            self._external_changes.sightings.clear()  # Their contents have gone with all else that no version named.
        self._erasures.disown_outdated()
        return fresh

    def _check_vault(self, entries: list[Entry], adopt: bool) -> bool:
        # Two machines that start an empty bucket at once leave two markers. Each then stands for the vault.
        vaults = sorted(vault for entry in entries if (vault := read_marker(entry.key)))
        known = self._journal.get("vault")
        if known in vaults and not adopt:
            self._mark(known, vaults, entries)
            return False
        if known and not adopt:
            state = "holds another vault" if vaults else "no longer holds this vault: it is empty or was replaced"
            remedy = "merge the two" if vaults else "fill it again"
            advice = f"check the address, or run `remefs sync --adopt` to {remedy}"
            raise WrongVault(f"{self._store.name} {state}. Nothing was deleted; {advice}")
        vault = known if known in vaults else vaults[0] if vaults else secrets.token_hex(8)
        self._mark(vault, vaults, entries)
        with self._journal.writing():
            if adopt:
                self._forget_the_store()
            self._journal.set("vault", vault)
        return adopt or not vaults

    def _mark(self, vault: str, vaults: list[str], entries: list[Entry]) -> None:
        """The marker of this format also stops earlier releases, which would misread what follows."""
        if not any(entry.key == marker_key(name) for entry in entries for name in vaults):
            self._store.put(marker_key(vault), io.BytesIO(b"This prefix holds a remefs vault.\n"))
        if self._journal.get("vaults") != (names := " ".join(sorted({vault, *vaults}))):
            self._journal.set("vaults", names)

    def _forget_the_store(self) -> None:
        journal = self._journal
        journal.rows("INSERT OR IGNORE INTO garbage SELECT name FROM segments WHERE replica = ?", self.id)
        replace_segments(journal, [name for (name,) in journal.rows("SELECT name FROM segments")], None)
        for table in ("replicas", "mirror"):
            journal.rows(f"DELETE FROM {table}")
        journal.set("conditions", None)
        journal.set("unannounced", 1)

    def _settle(self) -> None:
        self._archive.checkout.settle(lambda left: self._progress(WRITING, left))

    def _push(self) -> bool:
        return self._outbox.push({deletion.id for deletion in held_deletes(self._journal)})

    def _judge_sightings(self) -> None:
        for _ in range(_TRIES):
            if self._external_changes.sightings:
                self._pull()
                self._external_changes.judge(history_is_whole=self._inbox.is_whole())

    def _scan(self, order: SyncOptions) -> None:
        self._progress("Listing the bucket", 1)
        entries = list(self._store.list(""))
        self._check_vault([entry for entry in entries if entry.key.startswith(INDEX)], adopt=False)
        self._outbox.audit(entries)
        self._modes.restrict(self._store, entries)
        if gone := self._external_changes.diff_bucket(entries):
            self._pull()
        self._judge_sightings()
        self._mirror.owe_what_is_stale()
        deleted = self._external_changes.deleted_by_others(gone)
        hold_gone_from_bucket(self._journal, [])
        if not is_mass_delete(len(deleted), live_files(self._journal) - len(deleted)) or order.deletes == "allow":
            self._external_changes.accept_deletions(deleted)
        elif order.deletes == "restore":
            MirrorState(self._journal).put_back(deleted)
        else:
            hold_gone_from_bucket(self._journal, deleted)
        self._settle()

    def _decide_deletes(self, order: SyncOptions) -> None:
        if order.deletes == "restore" and (held := held_deletes(self._journal)):
            self._archive.checkout.commit(self._archive.undo.restore(held), this_process("remefs sync"))
        if order.deletes:
            allow_deletes(self._journal)

    def _become(self, id: str) -> None:
        journal, eraser, store = self._journal, self._archive.eraser, self._store
        self.id = id
        self._inbox: Inbox = Inbox(journal, eraser, store, id, self._progress, self._predecessor)
        self._outbox = Outbox(journal, store, self._modes, id, self._progress)
        self._erasures = Erasures(journal, eraser, store, self._inbox, id)

    def _identify(self) -> str:
        """A copy of the working folder is at another place, and so takes an id of its own."""
        journal = self._journal
        place = f"{socket.gethostname()} {journal.file} {journal.file.stat().st_ino}"
        place = hashlib.sha256(place.encode(errors="replace")).hexdigest()
        with journal.writing():
            if journal.get("place") != place:
                journal.set("place", place)
                journal.set("replica", secrets.token_hex(8))
                journal.rows("DELETE FROM garbage")
                journal.rows("UPDATE replicas SET etag = ''")
                journal.rows("INSERT OR IGNORE INTO replicas SELECT replica, '' FROM segments")
            return str(journal.get("replica"))
