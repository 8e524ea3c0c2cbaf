"""Ten times the notes, on keywords, beside the notes of the other groups."""

import json
import shutil
import time
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

from .. import corpus
from ..bench import Bench
from ..live import search_times, write_and_find_times
from ..product import KEYWORDS_ONLY, Mount
from ..report import Peer, Row
from ..system import disk_mib, progress, until

TIMES = 10
_MEMORY_MIB = Fraction(500)
_TURN = 10


class _First(NamedTuple):
    """What the first index cost, with the journal's first versions. A kept vault keeps these beside it."""

    cpu: float
    wall: float
    peak_mib: float


def measure(bench: Bench) -> Iterator[Row]:
    small, small_first = _indexed_vault(bench, bench.note_count)
    large, first = _indexed_vault(bench, TIMES * bench.note_count)
    size, fewer = f"{TIMES * bench.note_count:,} notes", f"{bench.note_count:,} notes"
    yield Row(f"first index, CPU, {size}", first.cpu, Peer(fewer, small_first.cpu), Fraction(12))
    yield Row(f"first index, wall clock, {size}", first.wall, Peer(fewer, small_first.wall))
    yield Row(f"peak memory, first index, {size}", first.peak_mib, target=_MEMORY_MIB, unit="MiB")

    progress("restarting")
    launched = time.perf_counter()
    with bench.remefs.mount(large, bench.scratch / "large", KEYWORDS_ONLY) as many:
        until(lambda: corpus.cites_a_note(many.search(bench.questions[0])), "a first answer")
        answered = time.perf_counter() - launched
        many.wait()
        yield Row(f"restart to first answer, {size}", answered, Peer("all checked", time.perf_counter() - launched))
        with bench.remefs.mount(small, bench.scratch / "small", KEYWORDS_ONLY) as few:
            few.wait()
            ours, theirs = _in_turns(many, few, bench.questions[1:])
            yield Row(f"search, median, {size}", median(ours), Peer(fewer, median(theirs)), Fraction(3))
            yield Row(f"search, 95th percentile, {size}", _slow(ours), Peer(fewer, _slow(theirs)))
            ours, theirs = write_and_find_times(many), write_and_find_times(few)
            yield Row(f"write a note, then find it, {size}", median(ours), Peer(fewer, median(theirs)))
        yield Row(f"resident memory, {size}", many.daemon().resident_mib(), target=_MEMORY_MIB, unit="MiB")
        yield Row(f"peak memory after a restart, {size}", many.daemon().peak_mib(), target=_MEMORY_MIB, unit="MiB")
    for name, folder in (("notes", "daily"), ("index", "metadata/remefs"), ("journal", ".remefs/local")):
        yield Row(f"{name} on disk, {size}", disk_mib(large / folder), unit="MiB")


def _indexed_vault(bench: Bench, count: int) -> tuple[Path, _First]:
    kept = bench.kept.with_name(corpus.identity(count, bench.seed))
    vault, cost = kept / "vault-with-keywords", kept / "vault-with-keywords.json"
    if not (vault.exists() and cost.exists()):
        kept.mkdir(exist_ok=True)
        replace(bench, notes=corpus.ensure_notes(kept / "notes", count, bench.seed)).copy_of_notes(vault)
        for state in ("metadata", ".remefs"):  # An interrupted run leaves it partly indexed.
            shutil.rmtree(vault / state, ignore_errors=True)
        progress(f"indexing {count:,} notes")
        launched = time.perf_counter()
        with bench.remefs.mount(vault, bench.scratch / "large", KEYWORDS_ONLY) as mount:
            mount.wait()
            wall, daemon = time.perf_counter() - launched, mount.daemon()
            cost.write_text(json.dumps(_First(daemon.cpu_seconds(), wall, daemon.peak_mib())))
    return vault, _First(*json.loads(cost.read_text()))


def _in_turns(one: Mount, other: Mount, questions: list[str]) -> tuple[list[float], list[float]]:
    """The two take turns, so that a busy spell of the machine slows both."""
    progress("searching")
    ours: list[float] = []
    theirs: list[float] = []
    for start in range(0, len(questions), _TURN):
        ours += search_times(one.search, questions[start : start + _TURN])
        theirs += search_times(other.search, questions[start : start + _TURN])
    return ours, theirs


def _slow(times: list[float]) -> float:
    return quantiles(times, n=100)[94]
