"""Work for a vault that is about to fail, and a record of what it was promised to keep."""

import json
import os
import random
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from .lines import THINGS, line, turn, word
from .replica import Replica, remefs


class Load:
    def __init__(self, folder: Path, victim: Replica, peer: Replica, chance: random.Random) -> None:
        self._victim, self._peer, self._chance = victim, peer, chance
        self._transcript = folder / "transcript.jsonl"
        self._numbers = count()
        self.round = 0
        self.appended: dict[str, tuple[str, str]] = {}
        """By its mark, the path and text of each line whose fsync returned."""
        self.saved: dict[str, list[str]] = {}
        """What each note that is saved by rename may hold: the last save that returned, or one tried since."""
        self.from_peer: set[str] = set()
        self.said: list[str] = []
        self.hooked: list[str] = []
        self.erased: list[str] = []
        self.dreams = 0

    @contextmanager
    def running(self) -> Iterator[None]:
        self.round += 1
        stop = threading.Event()
        jobs = {self._append: 0.03, self._save: 0.05, self._chat: 0.6, self._search: 0.05, self.dream: 0.15}
        with ThreadPoolExecutor(len(jobs) + 1) as pool:
            work = [pool.submit(_repeat, job, pause, stop) for job, pause in (jobs | {self._elsewhere: 0.2}).items()]
            try:
                yield
            finally:
                stop.set()
            for job in work:
                job.result()

    def hook(self, *, check: bool = True) -> None:
        """An agent ends a turn, and its hook copies the transcript."""
        self.hooked.append(mark := self._mark())
        entry = {"type": "user", "uuid": mark, "message": {"role": "user", "content": line(mark)[2:]}}
        _append(self._transcript, json.dumps(entry) + "\n")
        event = {"hook_event_name": "Stop", "session_id": "trial", "transcript_path": str(self._transcript)}
        remefs("hook", "--vault", self._victim.source, given=json.dumps(event), check=check)

    def dream(self) -> None:
        self.dreams += self._victim.dream()

    def plant_secret(self) -> str:
        _append(self._victim.point / "secrets.md", line(self._mark()) + line(mark := self._mark()))
        return mark

    def _mark(self) -> str:
        return word(next(self._numbers))

    def _add(self, replica: Replica, path: str, make: Callable[[str], str]) -> str:
        text = make(mark := self._mark())
        _append(replica.point / path, text)
        self.appended[mark] = path, text
        return mark

    def _append(self) -> None:
        self._add(self._victim, f"{self._chance.choice(['shared', 'own'])}-{self.round // 10}.md", line)

    def _elsewhere(self) -> None:
        path = f"{self._chance.choice(['shared', 'peer'])}-{self.round // 10}.md"
        self.from_peer.add(self._add(self._peer, path, line))

    def _chat(self) -> None:
        self.said.append(self._add(self._victim, f"session/chat-{self.round // 5}.jsonl", turn))

    def _save(self) -> None:
        path = f"saved-{self._chance.randrange(5)}.md"
        text = "".join(f"{line(self._mark())}\n" for _ in range(self._chance.choice([1, 5, 120])))
        draft = self._victim.point / f".{path}.tmp"
        _append(draft, text, "w")
        self.saved.setdefault(path, [""]).append(text)
        os.rename(draft, self._victim.point / path)
        self.saved[path] = [text]

    def _search(self) -> None:
        if (hits := self._victim.search(self._chance.choice(THINGS), "k=2")) and self._chance.random() < 0.3:
            (self._victim.point / "view/control").write_text(f"good {hits[0]['path']}\n")


def _repeat(job: Callable[[], None], pause: float, stop: threading.Event) -> None:
    while not stop.is_set():
        with suppress(OSError):  # The mount is dead or the disk is full, and nothing was promised.
            job()
        stop.wait(pause)


def _append(file: Path, text: str, mode: str = "a") -> None:
    with file.open(mode, encoding="utf-8") as out:
        out.write(text)
        out.flush()
        os.fsync(out.fileno())
