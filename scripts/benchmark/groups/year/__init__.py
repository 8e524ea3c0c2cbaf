"""A simulated year of one developer, and the hooks at its end beside those at the end of its first week.

A smaller `--notes` shortens the year in proportion. `--work` keeps the last run's vaults.
"""

import json
import multiprocessing
import os
import random
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from fractions import Fraction
from pathlib import Path
from statistics import mean, median
from unittest.mock import patch

import time_machine

from remefs.agents.daemon import serve
from remefs.rpc.wire import Client
from remefs.spaces import ROOT
from remefs.vault.access import Access, Caller
from remefs.vault.changes import this_process
from remefs.vault.home import Home
from remefs.vault.projects import project_space

from ...bench import Bench
from ...product import Remefs
from ...report import Peer, Row
from ...system import BenchError, progress, timed, until
from .living import DAYS, WEEK, Year
from .machine import SETTINGS
from .talk import PROJECTS

_PROMPTS, _STARTS = 40, 15
_STEPS = {
    "sessions": "a day's hooks",
    "capture": "a day's capture",
    "sync": "syncing a day's work to the other machine",
    "dream": "a night's dream, with its rounds of sync",
    "morning": "fetching a night's dream",
}


def measure(bench: Bench) -> Iterator[Row]:
    year = Year(bench.kept / "year", min(DAYS, max(2 * WEEK, DAYS * bench.note_count // 10_000)), bench.seed)
    shutil.rmtree(year.folder, ignore_errors=True)
    home = {"HOME": str(bench.scratch), "XDG_STATE_HOME": str(bench.scratch / "state"), "LLM_MODEL": ""}
    with patch.dict(os.environ, home):
        year.live()
        yield from _hooks(bench.remefs, year)
    first = f"the first {year.month} days"
    for step, words in _STEPS.items():
        early, late = mean(year.cpu[step][: year.month]), mean(year.cpu[step][-year.month :])
        yield Row(f"CPU of {words}, in the last {year.month} days", late, Peer(first, early))
    early = Peer(f"after {year.month}", year.disk[year.month])
    yield Row(f"a replica on disk after {year.days} days", year.disk[year.days], early, unit="MiB")


def _hooks(remefs: Remefs, year: Year) -> Iterator[Row]:
    """Each vault is asked about facts that it has been told, so both have something to recall."""
    rng = random.Random(year.seed)
    asked = {
        year.first_week: rng.choices(year.early_questions, k=_PROMPTS),
        year.laptop: rng.choices(year.talk.questions(), k=_PROMPTS),
    }
    replies: list[str] = []

    def hook(vault: Path, project: str, name: str, prompt: str = "") -> None:
        event = {"hook_event_name": name, "session_id": project, "cwd": str(year.checkout(project)), "prompt": prompt}
        replies.append(remefs.command("hook", "--vault", vault, given=json.dumps(event)))

    def in_turns(events: dict[Path, list[tuple[str, ...]]]) -> tuple[float, Peer]:
        """So that a busy spell of the machine slows both."""
        replies.clear()
        pairs = zip(events[year.first_week], events[year.laptop], strict=True)
        times = [(timed(hook, year.first_week, *early), timed(hook, year.laptop, *late)) for early, late in pairs]
        if not all(replies):
            raise BenchError("a hook recalled nothing")
        return median(late for _, late in times), Peer("after a week", median(early for early, _ in times))

    progress("timing the hooks")
    with ExitStack() as stack:
        for vault, days in ((year.first_week, WEEK), (year.laptop, year.days)):
            stack.enter_context(_owner(vault, year.time(days, 9)))
            remefs.command("wait", "--vault", vault)
            for project in PROJECTS:
                _catch_up(vault, year.checkout(project))
        starts: list[tuple[str, ...]] = [(PROJECTS[n % len(PROJECTS)], "SessionStart") for n in range(_STARTS)]
        briefings = in_turns(dict.fromkeys(asked, starts))
        prompts = in_turns({v: [(q.project, "UserPromptSubmit", q.text) for q in asked[v]] for v in asked})
    after = f"after {year.days} days"
    yield Row(f"the hook at a session's start {after}, a whole process", *briefings)
    yield Row(f"the prompt hook {after}, a whole process", *prompts, Fraction(3, 2))
    given = (json.loads(reply)["hookSpecificOutput"]["additionalContext"] for reply in replies[1::2])
    missed = sum(not question.is_answered_in(text) for question, text in zip(asked[year.laptop], given, strict=True))
    yield Row(f"of those {_PROMPTS} questions, how many were not given today's answer", missed, unit="count")


def _catch_up(vault: Path, checkout: Path) -> None:
    """Wait until the project's own index is current, as it is after a session's first prompts."""
    caller = Caller(this_process("bench"), Access(space=project_space(str(checkout)) or ROOT))
    with closing(Client(Home(vault).socket)) as client:
        client.call("wait_for_index", caller, seconds=600)


@contextmanager
def _owner(vault: Path, time: float) -> Iterator[None]:
    """The background owner that a hook would start, in a process of its own and on the simulated date."""
    owner = multiprocessing.get_context("spawn").Process(target=_serve, args=(vault, time))
    owner.start()
    try:
        until(Home(vault).socket.exists, "the background owner", 60)
        yield
    finally:
        owner.terminate()
        owner.join()


def _serve(vault: Path, time: float) -> None:
    with time_machine.travel(time):
        serve(Home(vault), SETTINGS | {"remote": "off"})
