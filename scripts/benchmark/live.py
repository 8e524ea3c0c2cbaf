"""What is measured on a mount with a full index, whether or not it has vectors."""

import functools
import multiprocessing
import shutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from statistics import median, quantiles
from typing import NamedTuple

from .bench import Bench
from .corpus import SCAN_WORD, cites_a_note, questions
from .product import Mount
from .report import Peer, Row
from .system import BenchError, progress, run, timed

_WRITES = 40
_SETTLE_SECONDS = 5
_IDLE_SECONDS = 30
_CALLERS, _ROUNDS, _ASKED_IN_A_ROUND = 8, 3, 240


class Targets(NamedTuple):
    search: Fraction
    write_and_find: Fraction
    memory_mib: int
    eight_callers: Fraction | None = None


def rows(bench: Bench, mount: Mount, kind: str, targets: Targets) -> Iterator[Row]:
    progress(f"searching, {kind}")
    daemon = mount.daemon()
    scan(bench)
    # Scans are spread among the searches, so that a busy spell of the machine slows both.
    searches: list[float] = []
    scans: list[float] = []
    for start in range(0, len(bench.questions), 10):
        scans.append(scan(bench))
        searches += search_times(mount.search, bench.questions[start : start + 10])
    rg = Peer("rg", median(scans))
    yield Row(f"search, median, {kind}", median(searches), rg, targets.search)
    yield Row(f"search, 95th percentile, {kind}", quantiles(searches, n=100)[94], rg)
    yield Row(f"write a note, then find it, {kind}", median(write_and_find_times(mount)), rg, targets.write_and_find)
    yield callers_row(bench, mount, kind, targets.eight_callers)
    yield Row(f"resident memory, {kind}", daemon.resident_mib(), target=Fraction(targets.memory_mib), unit="MiB")
    yield Row(f"peak memory, {kind}", daemon.peak_mib(), unit="MiB")

    progress(f"watching the idle mount for {_IDLE_SECONDS} s")
    mount.wait()
    time.sleep(_SETTLE_SECONDS)
    yield Row(f"idle, share of a core, {kind}", daemon.cpu_percent(_IDLE_SECONDS), target=Fraction(1, 2), unit="%")


def scan(bench: Bench) -> float:
    """Time ripgrep over the plain notes, with no mount in its way."""
    return timed(run, "rg", "--no-config", "--no-ignore", "-i", "-l", SCAN_WORD, bench.notes, ok=(0, 1))


def search_times(search: Callable[[str], str], questions: list[str]) -> list[float]:
    """Time each search. A few may match nothing in a small vault; if most do, the times mean nothing."""
    replies: list[str] = []
    times = [timed(lambda asked: replies.append(search(asked)), question) for question in questions]
    if 2 * sum(map(cites_a_note, replies)) < len(replies):
        raise BenchError(f"most searches found no note; the last reply was {replies[-1][:300]!r}")
    return times


def callers_row(bench: Bench, mount: Mount, kind: str, target: Fraction | None) -> Row:
    """Rounds of one caller and of eight take turns. No question has been asked before."""
    mount.wait()
    asked = len(bench.questions)
    fresh = questions(asked + 2 * _ROUNDS * _ASKED_IN_A_ROUND, bench.seed)[asked:]
    rounds = [fresh[start :: 2 * _ROUNDS] for start in range(2 * _ROUNDS)]
    rates = [_searches_a_second(mount, some, _CALLERS if number % 2 else 1) for number, some in enumerate(rounds)]
    one = Peer("one caller", median(rates[::2]))
    return Row(f"searches with eight callers, {kind}", median(rates[1::2]), one, target, "/s", at_least=True)


def _searches_a_second(mount: Mount, asked: list[str], callers: int) -> float:
    """Each caller is a process. The time runs from the first one's start to the last one's end."""
    with ProcessPoolExecutor(callers, multiprocessing.get_context("fork")) as pool:
        ask = functools.partial(_ask_from, time.monotonic() + 0.3, mount)
        spans = list(pool.map(ask, [asked[n::callers] for n in range(callers)]))
    return len(asked) / (max(end for _, end in spans) - min(began for began, _ in spans))


def _ask_from(start: float, mount: Mount, asked: list[str]) -> tuple[float, float]:
    time.sleep(max(0, start - time.monotonic()))
    began = time.monotonic()
    search_times(mount.search, asked)
    return began, time.monotonic()


def write_and_find_times(mount: Mount) -> list[float]:
    folder = mount.point / "daily/2025-03-01"

    def write_and_find(number: int) -> None:
        code = f"pk{number:03}w"
        (folder / f"parcel-{number}.md").write_text(f"Parcel {code} waits at the depot.\n")
        if f"{code} waits at the depot" not in mount.search(code):
            raise BenchError(f"the search for {code} missed the note that was just written")

    # An interrupted run may have left these notes in a kept vault, where they would be found at no cost.
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    mount.wait()
    times = [timed(write_and_find, number) for number in range(_WRITES)]
    shutil.rmtree(folder)
    return times
