"""The frame of the trials of failure: a victim and a peer that sync, work on both, and an audit after each blow."""

import random
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from . import audit
from .load import Load
from .replica import Replica, say, settle


@dataclass(frozen=True)
class Plan:
    rounds: int = 200
    seed: int = 0
    at_most: float = float("inf")
    """Seconds, after which no round is begun."""


class Trial:
    def __init__(self, folder: Path, disk: Path, plan: Plan) -> None:
        """The victim's source is on `disk`."""
        (folder / "remote").mkdir()
        options = f"remote={folder / 'remote'},poll=1,dream=off"
        self.victim = Replica(disk / "victim", folder / "victim-mnt", f"{options},capture_after=0")
        self.peer = Replica.inside(folder, "peer", f"{options},capture=manual")
        self.chance = random.Random(plan.seed)
        self.load = Load(folder, self.victim, self.peer, random.Random(plan.seed))
        self.tally: Counter[str] = Counter()
        self.tolerated: tuple[str, ...] = ()
        """Words of the warnings that only tell what has happened."""
        self._plan = plan
        self._copy = folder / "copy"

    @contextmanager
    def running(self) -> Iterator[None]:
        with self.victim.mounted(), self.peer.mounted():
            self.victim.dream()  # It becomes the dreamer.
            yield
            self.load.hook()
            settle(self.victim, self.peer)
            self.victim.dream()
            settle(self.victim, self.peer)
            self.audit()
            audit.needs_no_hand(self.peer)
            audit.nothing_is_doubled(self.load, self.victim)

    def rounds(self) -> Iterator[int]:
        deadline = time.monotonic() + self._plan.at_most
        return takewhile(lambda _: time.monotonic() < deadline, range(self._plan.rounds))

    def audit(self) -> None:
        audit.nothing_is_lost(self.load, self.victim, self.peer)
        audit.needs_no_hand(self.victim, self.tolerated)
        if self.load.round % 3 == 0:  # Under the load, few dreams get to their end.
            self.load.dream()
        audit.search_agrees(self.load, self.victim, self._copy, self.chance)
        audit.nothing_is_lost(self.load, self.victim, self.peer)
        self.victim.check_log()
        if self.load.round % 10 == 0:
            say(str(self.figures()))

    def figures(self) -> dict[str, object]:
        load = self.load
        return {"rounds": load.round, "fsynced lines": len(load.appended), "dreams": load.dreams, **self.tally}
