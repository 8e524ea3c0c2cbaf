"""Which replica of a shared vault dreams."""

import hashlib
import json
import os
import re
import socket
from collections.abc import Callable
from typing import NamedTuple

from remefs.config.settings import CONFIG_FILE
from remefs.journal.archive import Archive
from remefs.journal.checkout import Edit
from remefs.journal.versions import CAPTURE, DELETED
from remefs.layout import DREAMS
from remefs.vault.changes import Author
from remefs.vault.folder import ABSENT, Folder

_BIDS = f"{DREAMS}/dreamer"
_DAY = 86400
_DAYS_OF_GRACE = 3
"""How long a dream may be overdue before another replica takes it over."""
_LONGEST_REST = 366 * _DAY
_AWAITED = "dreamer awaited"


class _Bid(NamedTuple):
    made: int
    path: str
    host: str
    folder: str
    """Empty in a bid of format 1."""
    renewed: int
    rest: int
    """The seconds from then to its next dream."""


class LeaderElection:
    """Picks the one replica that dreams, from the replicas' bids.

    Each replica that bids writes a file of its own, so bids never conflict, and all rank them alike.
    A bid lapses unless its replica dreams. If a wrong clock lets two dream, the next dream merges what they doubled.
    """

    def __init__(self, folder: Folder, archive: Archive, named: str, clock: Callable[[], float]) -> None:
        self._folder = folder
        self._archive = archive
        self._named = named.strip()
        self._clock = clock
        self._host = socket.gethostname()
        self._root = str(folder.root)
        # The place tells two working copies on one machine apart.
        self._mine = f"{_BIDS}/{hashlib.sha256(ascii((self._host, self._root)).encode()).hexdigest()[:16]}.json"

    @property
    def is_settled(self) -> bool:
        """Whether it is known without the remote. A bid that looks lapsed may have been renewed there."""
        return bool(self._is_named(self._host) or self.other() or any(bid.path == self._mine for bid in self._bids()))

    def other(self) -> str | None:
        """The host that dreams, unless it is this replica or nobody."""
        if self._is_named(self._host):
            return None
        bids = self._bids()
        live = [bid for bid in bids if bid.path == self._mine or not self._has_gone(bid)]
        if any(self._is_named(bid.host) for bid in live):
            return self._named
        if self._named and not any(self._is_named(bid.host) for bid in bids):
            since = self._awaited_since()
            if since is None or abs(self._clock() - since) <= _DAYS_OF_GRACE * _DAY:
                return self._named
        first = min(live, default=None)
        return first.host if first and first.path != self._mine else None

    def refusal(self, other: str) -> str:
        return (
            f"this vault is shared, and its replica on {other} dreams it. Dream there, or move the dream here with"
            f' dreamer = "{self._host}" in {CONFIG_FILE} and mount both again. It comes here by itself once a dream'
            f" there is {_DAYS_OF_GRACE} days overdue. A dry run works anywhere"
        )

    def bid(self, next_dream: float | None) -> bool:
        """Put this replica's name down, or renew it, and strike out the others. Returns whether anything changed."""
        checkout, bids, now = self._archive.checkout, self._bids(), int(self._clock())
        mine = next((bid for bid in bids if bid.path == self._mine), None)
        rest = int((next_dream or now) - now)
        # The lapsed bid of the named host stays, or the wait for that host would begin again.
        rivals = [b for b in bids if b is not mine and (self._is_named(self._host) or not self._is_named(b.host))]
        with self._archive.explaining(), self._archive.taking_in:
            edits = [Edit(bid.path, DELETED, checkout.current(bid.path).digest) for bid in rivals]
            if not (mine and mine.folder) or max(abs(now - mine.renewed), abs(rest - mine.rest)) > _DAY / 2:
                fields = {"host": self._host, "folder": self._root, "made": mine.made if mine else now}
                old, text = checkout.current(self._mine), json.dumps(fields | {"renewed": now, "rest": rest}) + "\n"
                edits.append(Edit(self._mine, checkout.revised(old, text.encode()), old.digest))
            if edits:
                checkout.commit(edits, Author("", CAPTURE))  # So that a bare undo passes over it.
        return bool(edits)

    def wait_for_named(self) -> None:
        """Note when this replica first left a dream to the named host, which may never bid."""
        if self._named and self._awaited_since() is None:
            with self._archive.explaining():
                self._archive.journal.set(_AWAITED, json.dumps([self._named, self._clock()]))

    def _awaited_since(self) -> float | None:
        with self._archive.explaining():
            name, since = json.loads(self._archive.journal.get(_AWAITED) or "[null, 0]")
        return since if name == self._named else None

    def _is_named(self, host: str) -> bool:
        return bool(self._named) and self._named.lower() in (host.lower(), host.lower().split(".")[0])

    def _has_gone(self, bid: _Bid) -> bool:
        # A bid from a clock that ran far ahead must lapse too.
        if abs(self._clock() - bid.renewed) > min(max(bid.rest, 0), _LONGEST_REST) + _DAYS_OF_GRACE * _DAY:
            return True
        if bid.host == self._host:
            return not bid.folder or _is_absent(os.path.join(bid.folder, bid.path))
        # This very replica made it, under another host name, as in a container that is started anew.
        own = "SELECT 1 FROM versions WHERE path = ? AND superseded IS NULL AND own AND machine = ?"
        with self._archive.explaining():
            return bid.folder == self._root and bool(self._archive.journal.value(own, bid.path.encode(), bid.host))

    def _bids(self) -> list[_Bid]:
        bids = []
        for name in [entry.name for entry in self._folder.entries(_BIDS)]:
            try:
                if re.fullmatch(r"[0-9a-f]{16}\.json", name):
                    saved = json.loads(self._folder.read(path := f"{_BIDS}/{name}"))
                    made, where = int(saved["made"]), (str(saved["host"]), str(saved.get("folder", "")))
                    renewed, rest = int(float(saved.get("renewed", made))), int(saved.get("rest", 0))
                    bids.append(_Bid(made, path, *where, renewed, rest))
            except (OSError, ValueError, KeyError, TypeError, OverflowError):
                continue
        return bids


def _is_absent(file: str) -> bool:
    """Another user's working copy cannot be looked into, and is not taken for gone."""
    try:
        os.lstat(file)
    except (OSError, ValueError) as error:
        return isinstance(error, ABSENT)
    return False
