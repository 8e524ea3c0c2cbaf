"""Starting up and searching, on keywords, beside ReMe. The two take turns, each on its own copy of the notes."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path
from statistics import median
from typing import Protocol, TypeVar

from .. import reme_server
from ..bench import Bench
from ..corpus import cites_a_note
from ..live import search_times
from ..product import KEYWORDS_ONLY, Mount
from ..report import Peer, Row
from ..system import Process, progress, until

_RESTARTS = 3
_COMMANDS = 5
_FIRST_QUESTION = "Who made the plan for the team?"


class _Searchable(Protocol):
    def search(self, query: str) -> str: ...

    def search_by_command(self, query: str) -> str: ...


S = TypeVar("S", bound=_Searchable)


@dataclass(frozen=True)
class Figures:
    first_index: float
    restart: float
    command: float
    search: float
    resident_mib: float


def measure(bench: Bench) -> Iterator[Row]:
    ours, theirs = remefs_figures(bench), reme_figures(bench)
    peer = partial(Peer, f"ReMe {reme_server.VERSION}")
    yield Row("first keyword index", ours.first_index, peer(theirs.first_index), Fraction(15, 100))
    yield Row("restart to first answer", ours.restart, peer(theirs.restart), Fraction(15, 100))
    yield Row("`remefs search`, mounted", ours.command, peer(theirs.command), Fraction(1, 30))
    yield Row("search, median, by path and by HTTP", ours.search, peer(theirs.search), Fraction(7, 10))
    yield Row("resident memory after a first index", ours.resident_mib, peer(theirs.resident_mib), unit="MiB")


def remefs_figures(bench: Bench) -> Figures:
    start = partial(bench.remefs.mount, point=bench.scratch / "mnt", options=KEYWORDS_ONLY)
    return _figures(bench, "remefs", start, Mount.wait, Mount.daemon)


def reme_figures(bench: Bench) -> Figures:
    def wait(server: reme_server.Server) -> None:
        until(lambda: server.notes_indexed() >= bench.note_count, "ReMe to index the notes")

    start = partial(reme_server.serving, reme_server.install(bench.tools), home=bench.scratch / "reme-home")
    return _figures(bench, "ReMe", start, wait, lambda server: server.process)


def _figures(
    bench: Bench,
    name: str,
    start: Callable[[Path], AbstractContextManager[S]],
    wait_for_index: Callable[[S], None],
    process: Callable[[S], Process],
) -> Figures:
    """One procedure for both sides. A start is timed from the launch to a reply that cites a note."""
    progress(f"indexing with {name}")
    with start(bench.scratch / f"{name}-empty"):
        pass  # brings the program's own files into the page cache
    vault = bench.copy_of_notes(bench.scratch / f"{name}-vault")

    launched = time.perf_counter()
    with start(vault) as running:
        wait_for_index(running)
        _first_answer(running)
        first_index = time.perf_counter() - launched
        until(lambda: process(running).cpu_percent(1) < 20, f"{name} to settle")
        search = median(search_times(running.search, bench.questions[_COMMANDS:]))
        command = median(search_times(running.search_by_command, bench.questions[:_COMMANDS]))
        resident_mib = process(running).resident_mib()

    progress(f"restarting {name}")
    restarts = []
    for _ in range(_RESTARTS):
        launched = time.perf_counter()
        with start(vault) as running:
            _first_answer(running)
            restarts.append(time.perf_counter() - launched)
    return Figures(first_index, median(restarts), command, search, resident_mib)


def _first_answer(running: _Searchable) -> None:
    until(lambda: cites_a_note(running.search(_FIRST_QUESTION)), "a first answer")
