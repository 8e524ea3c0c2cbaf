"""The mount on keywords: file access beside bindfs, and search beside ripgrep."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from statistics import median

from .. import live
from ..bench import Bench
from ..corpus import SCAN_WORD
from ..product import KEYWORDS_ONLY
from ..report import Peer, Row
from ..system import BenchError, detach, progress, run, timed

_COPIES = 3
_GREPS = 5
_TARGETS = live.Targets(Fraction("0.03"), Fraction("0.05"), memory_mib=200, eight_callers=Fraction("1.6"))


def measure(bench: Bench) -> Iterator[Row]:
    ours, theirs = [], []
    for attempt in range(1, _COPIES + 1):
        progress(f"copying the notes in, {attempt} of {_COPIES}")
        folder = bench.scratch / str(attempt)
        folder.mkdir()
        with (
            bindfs(folder / "backing", folder / "bindfs") as peer,
            bench.remefs.mount(folder / "vault", folder / "mnt", KEYWORDS_ONLY) as mount,
        ):
            mount.wait()
            theirs.append(copy_time(bench.notes, peer))
            ours.append(copy_time(bench.notes, mount.point))
            mount.wait()
            # The last daemon stays for the rest, so its memory is that of one which took the whole import.
            if attempt == _COPIES:
                yield Row("`cp -r` in, while indexing", median(ours), Peer("bindfs", median(theirs)), Fraction(4))
                yield grep_row(mount.point, peer)
                yield from live.rows(bench, mount, "keywords", _TARGETS)


@contextmanager
def bindfs(source: Path, point: Path) -> Iterator[Path]:
    source.mkdir()
    point.mkdir()
    # By default it asks for allow_other, which an ordinary user may not have.
    run("bindfs", "--no-allow-other", source, point)
    try:
        yield point
    finally:
        detach(point)


def copy_time(notes: Path, point: Path) -> float:
    os.sync()  # or this copy pays for writing out the one before
    return timed(run, "cp", "-r", notes / "daily", point)


def grep_row(point: Path, peer: Path) -> Row:
    def grep(root: Path) -> str:
        return run("grep", "-r", "-c", SCAN_WORD, root / "daily", ok=(0, 1)).replace(str(root), "")

    # This pass also warms both mounts.
    if sorted(grep(point).splitlines()) != sorted(grep(peer).splitlines()):
        raise BenchError("grep saw different notes through remefs and through bindfs")
    pairs = [(timed(grep, point), timed(grep, peer)) for _ in range(_GREPS)]
    ours, theirs = max(pairs, key=lambda pair: pair[0] / pair[1])
    return Row(f"warm `grep -r`, worst of {_GREPS}", ours, Peer("bindfs", theirs), Fraction("1.5"))
