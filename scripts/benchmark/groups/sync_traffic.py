"""What a year of sync rounds sends to a store in memory."""

import random
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

from tests.sync.bucket import Bucket
from tests.sync.machine import Machine

from ..bench import Bench
from ..report import Peer, Row

_ROUNDS_A_MONTH, _ROUNDS_A_DAY = 300, 10


def measure(bench: Bench) -> Iterator[Row]:
    months = list(uploads_by_month(bench.scratch / "year", bench.seed))
    first = Peer("the first month", months[0] / 1000)
    yield Row("a year of sync rounds: KB uploaded in the costliest month", max(months) / 1000, first, unit="count")
    ten, one = sum(months[:10]) / 1000, Peer("one month", first.value)
    yield Row("a year of sync rounds: KB uploaded in ten months", ten, one, Fraction(12), "count")


def uploads_by_month(root: Path, seed: int) -> Iterator[int]:
    """Each round appends a line to the day's note."""
    machine, rng = Machine(root, Bucket()), random.Random(seed)
    try:
        for month in range(12):
            sent = 0
            for n in range(_ROUNDS_A_MONTH):
                machine.append(f"daily/{month}-{n // _ROUNDS_A_DAY}.md", f"{rng.randbytes(71).hex()}\n")
                sent += sum(request.size for request in machine.poll())
            yield sent
    finally:
        machine.kill()
