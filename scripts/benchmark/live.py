"""What is measured on a mount with a full index, whether or not it has vectors."""

import shutil
import time
from collections.abc import Callable, Iterator
from fractions import Fraction
from statistics import median, quantiles

from .bench import Bench
from .corpus import SCAN_WORD, cites_a_note
from .product import Mount
from .report import Peer, Row
from .system import BenchError, progress, run, timed

_WRITES = 40
_SETTLE_SECONDS = 5
_IDLE_SECONDS = 30


def rows(bench: Bench, mount: Mount, kind: str, search_target: Fraction, memory_mib: int) -> Iterator[Row]:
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
    yield Row(f"search, median, {kind}", median(searches), rg, search_target)
    yield Row(f"search, 95th percentile, {kind}", quantiles(searches, n=100)[94], rg)
    yield Row(f"write a note, then find it, {kind}", median(write_and_find_times(mount)), rg, Fraction(1, 4))
    yield Row(f"resident memory, {kind}", daemon.resident_mib(), target=Fraction(memory_mib), unit="MiB")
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
