"""Rows that compare a job with a tenth of it."""

import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path

from remefs.layout import LOCAL

from . import corpus
from .bench import Bench
from .report import Peer, Row, Unit
from .system import progress

Job = Callable[[Path, list[str]], Sequence[float]]
"""It is given a new folder and a text for each step, and returns a figure for each of its rows."""
SETTINGS = {"embeddings": "off", "capture": "manual", "dream": "off"}


def tenfold(bench: Bench, job: Job, steps: int, *measures: tuple[str, Unit]) -> Iterator[Row]:
    """`steps` is for 10,000 notes, and takes the place of `{}` in a measure's name.

    The small job is the mean of a run before the large one and a run after it. A first run loads what they use.
    """
    few = max(2, steps * bench.note_count // 100_000)
    progress(measures[0][0].format(f"{10 * few:,}"))
    texts = corpus.questions(10 * few, bench.seed)
    _, before, large, after = (
        job(bench.scratch / f"{job.__name__}-{n}", texts[:count]) for n, count in enumerate((2, few, 10 * few, few))
    )
    for (name, unit), ours, *small in zip(measures, large, before, after, strict=True):
        yield Row(
            name.format(f"{10 * few:,}"), ours, Peer(f"with {few:,},", statistics.mean(small)), Fraction(12), unit
        )


def cpu(work: Callable[[], object]) -> float:
    """Of all threads, so the indexing that goes on meanwhile counts."""
    start = time.process_time()
    work()
    return time.process_time() - start


def journal_bytes(vault: Path) -> int:
    """Once the vault is closed."""
    return (vault / LOCAL / "journal.db").stat().st_size
