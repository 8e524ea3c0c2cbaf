"""A mount with its default model and a million vectors, one a passage. The vectors are synthetic; the rest is real."""

import shutil
import time
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from statistics import median

from remefs.index.nearest import Nearest

from ..bench import Bench
from ..live import search_times
from ..product import KEYWORDS_ONLY
from ..report import Row
from ..synthetic import table_of
from ..system import BenchError, disk_mib, progress, timed

VECTORS_A_NOTE = 100
_INDEX = "metadata/remefs"
_MEMORY_MIB = Fraction(2560)
_ASKED_FOR, _WANTED = 32, 10  # A search asks the graph for 32 vectors.


def measure(bench: Bench) -> Iterator[Row]:
    vault, point = _filled_vault(bench), bench.scratch / "mnt"
    graph = vault / _INDEX / "nearest.bin"
    if not graph.exists():
        progress("building the graph; each vector takes a millisecond or more")
        with bench.remefs.mount(vault, point, "fold=off") as mount:
            mount.wait()
            yield Row("build the graph from the catalog, CPU", mount.daemon().cpu_seconds())
            yield Row("peak memory, building", mount.daemon().peak_mib(), target=_MEMORY_MIB, unit="MiB")
        if not graph.exists():
            raise BenchError("the graph was not saved; too few notes, or see `remefs doctor`")

    progress("loading the graph")
    launched = time.perf_counter()
    with bench.remefs.mount(vault, point, "fold=off") as mount:
        mount.wait()
        yield Row("restart until the graph is loaded", time.perf_counter() - launched)
        yield Row("search, median, many vectors", median(search_times(mount.search, bench.questions)))
        yield Row("resident memory, many vectors", mount.daemon().resident_mib(), target=_MEMORY_MIB, unit="MiB")
        yield Row("peak memory, loading", mount.daemon().peak_mib(), target=_MEMORY_MIB, unit="MiB")
    yield Row("the graph on disk", disk_mib(graph), unit="MiB")
    yield Row("the catalog on disk, with its vectors", disk_mib(vault / _INDEX / "catalog.db"), unit="MiB")
    yield from _graph_rows(vault, graph, len(bench.questions))


def _filled_vault(bench: Bench) -> Path:
    count = VECTORS_A_NOTE * bench.note_count
    kept, vault, point = bench.kept / f"vault-with-{count}-vectors", bench.scratch / "vault", bench.scratch / "mnt"
    if kept.exists():
        return kept
    progress(f"storing {count:,} vectors")
    with bench.remefs.mount(vault, point, "fold=off") as mount:
        mount.wait()  # The index learns its model while there is nothing to embed.
    shutil.copytree(bench.notes, vault, dirs_exist_ok=True)
    with bench.remefs.mount(vault, point, KEYWORDS_ONLY) as mount:
        mount.wait()
    with table_of(vault) as table:
        table.fill(count, seed=1)
    return vault.rename(kept)


def _graph_rows(vault: Path, graph: Path, asked: int) -> Iterator[Row]:
    progress("comparing with exact search")
    with table_of(vault) as table:
        vectors, groups = table.count()
        questions = table.questions(asked, seed=1)
        wanted = table.exactly_nearest(questions, _WANTED)
    nearest = Nearest(table.size, graph)
    found = [set(nearest.search(question, _ASKED_FOR)) for question in questions]
    missed = sum(len(exact - got) for exact, got in zip(wanted, found, strict=True)) / sum(map(len, wanted))
    yield Row(f"vectors of {table.size} numbers", vectors, unit="count")
    yield Row("groups of vectors, one a block", groups, unit="count")
    yield Row("the graph's search alone, median", median(timed(nearest.search, one, _ASKED_FOR) for one in questions))
    yield Row(f"blocks of the exact {_WANTED} nearest vectors that it misses", 100 * missed, unit="%")
