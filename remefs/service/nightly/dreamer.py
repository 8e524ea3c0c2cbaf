"""Which replica of a shared vault dreams."""

import hashlib
import json
import re
import socket
import time
from typing import NamedTuple

from remefs.config.settings import CONFIG_FILE
from remefs.journal.archive import Archive
from remefs.journal.checkout import Edit
from remefs.journal.versions import DELETED
from remefs.vault.changes import Writer
from remefs.vault.folder import Folder
from remefs.vault.layout import DREAMS

_BIDS = f"{DREAMS}/dreamer"


class _Bid(NamedTuple):
    made: float
    path: str
    host: str


class Dreamer:
    """Each replica that bids writes a file of its own, so bids never conflict, and all rank them alike."""

    def __init__(self, folder: Folder, archive: Archive, named: str) -> None:
        self._folder = folder
        self._archive = archive
        self._named = named.strip()
        self._host = socket.gethostname()
        # The place tells two working copies on one machine apart.
        self._mine = f"{_BIDS}/{hashlib.sha256(ascii((self._host, str(folder.root))).encode()).hexdigest()[:16]}.json"

    @property
    def is_settled(self) -> bool:
        return bool(self._named or self._bids())

    def other(self) -> str | None:
        """The host that dreams, unless it is this replica or nobody yet."""
        if self._named:
            return (
                None if self._named.lower() in (self._host.lower(), self._host.lower().split(".")[0]) else self._named
            )
        first = min(self._bids(), default=None)
        return first.host if first and first.path != self._mine else None

    def refusal(self, other: str) -> str:
        return (
            f"this vault is shared, and its replica on {other} dreams it. Dream there, or move the dream here with"
            f' dreamer = "{self._host}" in {CONFIG_FILE} and mount both again. A dry run works anywhere'
        )

    def bid(self, by: Writer) -> bool:
        """Put this replica's name down and strike out the others. Returns whether that changed anything."""
        checkout, paths = self._archive.checkout, [bid.path for bid in self._bids()]
        with self._archive.explaining(), self._archive.taking_in:
            edits = [Edit(path, DELETED, checkout.current(path).digest) for path in paths if path != self._mine]
            if self._mine not in paths:
                old, text = checkout.current(self._mine), json.dumps({"host": self._host, "made": time.time()}) + "\n"
                edits.append(Edit(self._mine, checkout.revised(old, text.encode()), old.digest))
            if edits:
                checkout.commit(edits, by)
        return bool(edits)

    def _bids(self) -> list[_Bid]:
        bids = []
        for name in [entry.name for entry in self._folder.entries(_BIDS)]:
            try:
                if re.fullmatch(r"[0-9a-f]{16}\.json", name):
                    saved = json.loads(self._folder.read(path := f"{_BIDS}/{name}"))
                    bids.append(_Bid(int(saved["made"]), path, str(saved["host"])))
            except (OSError, ValueError, KeyError, TypeError, OverflowError):
                continue
        return bids
