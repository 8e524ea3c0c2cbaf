"""What sync sends to a store in memory, counted on a simulated clock."""

import random
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

from tests.sync.bucket import Bucket
from tests.sync.clocked import HOUR, clocked
from tests.sync.machine import Machine

from ..bench import Bench
from ..report import Peer, Row

_ROUNDS_A_MONTH, _ROUNDS_A_DAY = 300, 10


def measure(bench: Bench) -> Iterator[Row]:
    yield idle_hour(bench.scratch / "idle", bench.note_count)
    months = list(uploads_by_month(bench.scratch / "year", bench.seed))
    first = Peer("the first month", months[0] / 1000)
    yield Row("KB uploaded in the costliest month of a year", max(months) / 1000, first, unit="count")
    ten, one = sum(months[:10]) / 1000, Peer("one month", first.value)
    yield Row("KB uploaded in ten months of sync rounds", ten, one, Fraction(12), "count")


def idle_hour(root: Path, notes: int) -> Row:
    """The hour that follows a use. S3 lists 1,000 keys a request."""
    bucket = Bucket()
    with clocked(root, bucket) as mount:
        mount.run(HOUR)
        mount.loop.note_use()
        requests = mount.run(HOUR)
    pages = sum(notes // 1000 for request in requests if request[:2] == ("list", ""))
    return Row("requests in an idle hour", len(requests) + pages, target=Fraction(60), unit="count")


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
