"""Live through the days, and note what each step costs."""

import random
import shutil
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

import time_machine

from ...system import disk_mib, progress
from .machine import Machine, make_checkout
from .talk import PROJECTS, Question, Talk

SESSIONS, DAYS, WEEK = 2000, 365, 7
_SHARES = (8, 5, 3, 2, 2)
"""Of the days, for each project."""


@dataclass
class Year:
    """A laptop and a desktop sync through a folder. The desktop dreams, and has every third day's work."""

    folder: Path
    days: int
    seed: int
    cpu: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    """For each step, its seconds on each day."""
    disk: dict[int, float] = field(default_factory=dict)
    """The laptop's MiB after so many days."""

    def __post_init__(self) -> None:
        # It lies ahead, since remefs trusts no cache of a file that was changed later than the clock says.
        self._start = datetime.now().astimezone().replace(hour=0, minute=0, second=0) + timedelta(1)
        self._rng = random.Random(self.seed)
        self.talk = Talk(self._rng)
        self.early_questions: list[Question] = []
        self.laptop, self.first_week = self.folder / "laptop", self.folder / "laptop-after-a-week"
        self.month = min(30, self.days // 2)

    def time(self, day: int, hour: float) -> float:
        return (self._start + timedelta(day, hours=hour)).timestamp()

    def checkout(self, project: str) -> Path:
        return self.folder / "code" / project

    def live(self) -> None:
        for project in PROJECTS:
            make_checkout(self.checkout(project))
        (remote := self.folder / "remote").mkdir()
        with ExitStack() as stack:
            self._clock = stack.enter_context(time_machine.travel(self.time(0, 0)))
            desktop, laptop = (
                stack.enter_context(closing(Machine(vault, remote, self.folder)))
                for vault in (self.folder / "desktop", self.laptop)
            )
            for machine in (desktop, laptop):
                machine.call("sync")
            for day in range(self.days):
                self._day(day, desktop, laptop)
                if day + 1 == WEEK:
                    with laptop.closed():
                        shutil.copytree(self.laptop, self.first_week)
                    self.early_questions = self.talk.questions()
                if day + 1 in (self.month, self.days):
                    with laptop.closed():  # Which empties SQLite's write-ahead logs.
                        self.disk[day + 1] = disk_mib(self.laptop)
                if (day + 1) % 30 == 0:
                    spent = ", ".join(f"{step} {sum(days[-30:]):.1f} s" for step, days in self.cpu.items())
                    progress(f"day {day + 1} of {self.days}; CPU in the last 30: {spent}")

    def _day(self, day: int, desktop: Machine, laptop: Machine) -> None:
        here = desktop if day % 3 == 2 else laptop
        # Every project is begun in the first days, so that the first week has something to say of each.
        project = PROJECTS[day] if day < len(PROJECTS) else self._rng.choices(PROJECTS, _SHARES)[0]
        # A search leaves little behind, so only the day's first session makes one.
        with self._counting("sessions"):
            for n in range(SESSIONS * (day + 1) // DAYS - SESSIONS * day // DAYS):
                self._clock.move_to(self.time(day, 9 + 1.5 * n))
                here.work(self.checkout(project), self.talk.session(project), recall=not n)
        with self._counting("capture"):
            here.call("capture")
        with self._counting("sync"):
            here.call("sync", full=False)
            (laptop if here is desktop else desktop).call("sync", full=False)
        self._clock.move_to(self.time(day + 1, 3))
        with self._counting("dream"):
            desktop.call("dream")
        with self._counting("morning"):
            laptop.call("sync", full=False)

    @contextmanager
    def _counting(self, step: str) -> Iterator[None]:
        began = time.process_time()
        yield
        self.cpu[step].append(time.process_time() - began)
