"""Many agents append, search and rename on two replicas that sync, while one of them captures and dreams."""

import multiprocessing
import os
import random
import statistics
import time
from collections import Counter
from concurrent.futures import FIRST_EXCEPTION, ProcessPoolExecutor, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from multiprocessing.synchronize import Event
from pathlib import Path
from typing import NamedTuple

from .lines import is_whole, line, turn, word, words_in
from .replica import Replica, require, say, settle

_SHARED_NOTES = 4
_SLACK_MIB, _SLACK_FILES = 16, 8
_stop: Event


@dataclass(frozen=True)
class Plan:
    agents: int = 16
    seconds: float = 1200
    queries: int = 100_000
    """The run goes on past `seconds` until these are done, or until `at_most` seconds have passed."""
    at_most: float = 3600
    pause: float = 2.0
    """Between two appends of one agent."""


@dataclass
class Work:
    marks: list[str] = field(default_factory=list)
    queries: set[str] = field(default_factory=set)
    renames: int = 0
    faults: list[str] = field(default_factory=list)


class Sample(NamedTuple):
    mib: float
    files: int


def run(folder: Path, plan: Plan) -> dict[str, object]:
    (folder / "remote").mkdir()
    options = f"remote={folder / 'remote'},poll=2,dream=off"
    with (
        Replica.inside(folder, "one", f"{options},capture_after=1").mounted() as one,
        Replica.inside(folder, "two", f"{options},capture_after=1").mounted() as two,
    ):
        began = time.monotonic()
        works, samples, dreams = _drive((one, two), plan)
        figures: dict[str, object] = {
            "seconds": round(time.monotonic() - began),
            "appends": sum(len(work.marks) for work in works),
            "renames": sum(work.renames for work in works),
            "different queries": len(set().union(*(work.queries for work in works))),
            "dreams": dreams,
        }
        faults = [fault for work in works for fault in work.faults]
        for name, series in zip(("one", "two"), samples, strict=True):
            figures[f"daemon {name}"], grew = _growth(series)
            faults += [f"daemon {name} grew"] * (grew and plan.seconds >= 600)  # A short run is all warm-up.
        say(f"{figures}; {len(faults)} faults so far: {faults[:10]}")
        settle(one, two)
        figures["claims"] = sum(text.count(b" ^") for name, text in one.files().items() if name.startswith("digest/"))
        faults += _lost_or_torn(one, [mark for work in works for mark in work.marks])
        for status in (one.status(), two.status()):
            faults += [*status["warnings"], *status["conflicts"], *map(str, status["problems"])]
        require(not faults, f"{len(faults)} faults, such as:\n" + "\n".join(faults[:20]))
    return figures


def _drive(replicas: tuple[Replica, Replica], plan: Plan) -> tuple[list[Work], list[list[Sample]], int]:
    context = multiprocessing.get_context("fork")
    stop, began = context.Event(), time.monotonic()
    samples: list[list[Sample]] = [[], []]
    with ProcessPoolExecutor(plan.agents, context, _listen_to, (stop,)) as pool, ThreadPoolExecutor(1) as night:
        agents = [pool.submit(_agent, replicas[number % 2], number, plan) for number in range(plan.agents)]
        dreams = night.submit(_dream, replicas[0], stop, min(60, plan.seconds / 3))
        try:
            while not (ended := wait(agents, min(10, plan.seconds / 12), FIRST_EXCEPTION)).done or ended.not_done:
                if any(agent.exception() for agent in ended.done) or dreams.done():
                    break
                for series, replica in zip(samples, replicas, strict=True):
                    series.append(_sample(replica.pid))
                if len(samples[0]) % 6 == 0:
                    say(f"{time.monotonic() - began:.0f} s: {samples[0][-1]}, {samples[1][-1]}")
        finally:
            stop.set()
        return [agent.result() for agent in agents], samples, dreams.result()


def _listen_to(stop: Event) -> None:
    global _stop
    _stop = stop


def _agent(replica: Replica, number: int, plan: Plan) -> Work:
    work, chance, began = Work(), random.Random(number), time.monotonic()
    quota, own, due = -(-plan.queries // plan.agents), f"notes/agent-{number}-0.md", began
    (replica.point / "notes").mkdir(exist_ok=True)
    while (spent := time.monotonic() - began) < plan.at_most and not _stop.is_set():
        if spent >= plan.seconds and len(work.queries) >= quota:
            break
        try:
            if time.monotonic() >= due:
                own = _write(replica, number, own, work, chance)
                due = time.monotonic() + plan.pause * chance.uniform(0.5, 1.5)
            elif len(work.queries) < quota * spent / plan.seconds:
                query = f"{chance.choice(work.marks)} {word(number, 'absent', len(work.queries))[:5]}"
                replica.search(query, "k=1", "budget=100", "hops=0")
                work.queries.add(query)
            else:
                time.sleep(0.05)
        except OSError as error:
            work.faults.append(f"agent {number}: {error}")
            require(len(work.faults) < 100, "\n".join(work.faults[:10]))
    return work


def _write(replica: Replica, number: int, own: str, work: Work, chance: random.Random) -> str:
    """Append a line and search for it; now and then rename, or chat. Returns the name of the agent's own note."""
    mark = word(number, len(work.marks))
    path = chance.choice([own, f"notes/shared-{chance.randrange(_SHARED_NOTES)}.md"])
    _append(replica.point / path, line(mark))
    work.marks.append(mark)
    if path == own and chance.random() < 0.2:
        work.renames += 1
        path = f"notes/agent-{number}-{work.renames}.md"
        os.rename(replica.point / own, replica.point / path)
        own = path
    work.queries.add(mark)
    if not replica.finds(mark, path):
        work.faults.append(f"the next search missed {mark} in {path}; a second one {replica.finds(mark, path)=}")
    if len(work.marks) % 40 == 1:
        _append(replica.point / f"session/agent-{number}.jsonl", turn(word("said", mark)))
    return own


def _append(file: Path, text: str) -> None:
    with file.open("a", encoding="utf-8") as out:
        out.write(text)


def _dream(replica: Replica, stop: Event, pause: float) -> int:
    dreams = 0
    while not stop.wait(pause):
        dreams += replica.dream()
    return dreams


def _sample(pid: int) -> Sample:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return Sample(round(pages * os.sysconf("SC_PAGE_SIZE") / 2**20, 1), len(os.listdir(f"/proc/{pid}/fd")))


def _growth(series: list[Sample]) -> tuple[str, bool]:
    """The first half is warm-up, in which caches fill. The medians of the last two quarters are compared."""
    quarters = [series[len(series) * n // 4 : len(series) * (n + 1) // 4] or series[-1:] for n in range(4)]
    mib = [round(statistics.median(sample.mib for sample in part)) for part in quarters]
    files = [round(statistics.median(sample.files for sample in part)) for part in quarters]
    grew = mib[3] > mib[2] + _SLACK_MIB or files[3] > files[2] + _SLACK_FILES
    return f"by quarter, {mib} MiB and {files} open files", grew


def _lost_or_torn(replica: Replica, marks: list[str]) -> list[str]:
    texts = [data.decode() for name, data in replica.files().items() if name.startswith("notes/")]
    lines = [each for text in texts for each in text.splitlines(keepends=True)]
    counts = Counter(mark for each in lines for mark in words_in(each))
    torn = [f"a torn line: {each!r}" for each in lines if not is_whole(each)]
    return torn + [f"{mark} is there {counts[mark]} times" for mark in marks if counts[mark] != 1]
