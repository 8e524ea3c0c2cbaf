"""A search in one buyer's space, under a shop of many buyers beside a shop of a hundred."""

import json
import os
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from statistics import median

from remefs import Memory

from .. import corpus
from ..bench import Bench
from ..report import Peer, Row
from ..system import BenchError, Process, progress, timed

_FEW, _MESSAGES, _ASKED = 100, 20, 40


def measure(bench: Bench) -> Iterator[Row]:
    """There are as many buyers as `--notes` says."""
    few, many = (
        _searches(bench, bench.scratch / name, count) for name, count in (("a", _FEW), ("b", bench.note_count))
    )
    for name, seconds in many.items():
        target = None if name == "by the owner" else Fraction(2)
        yield Row(f"search at {bench.note_count:,} spaces, {name}", seconds, Peer(f"at {_FEW}", few[name]), target)
    yield Row("peak memory with those spaces", Process(os.getpid()).peak_mib(), target=Fraction(1024), unit="MiB")


def _searches(bench: Bench, vault: Path, count: int) -> dict[str, float]:
    progress(f"writing and indexing {count:,} spaces")
    said = corpus.questions(1000, bench.seed)
    with Memory.open(vault, embeddings="off", capture="manual", dream="off") as owner:
        owner.space("shop").write_memory("Returns are free for thirty days.", path="resource/policy.md")
    for n in range(count):
        (folder := vault / f"spaces/shop/spaces/b{n}/session").mkdir(parents=True)
        messages = ({"role": "user", "content": said[(n * 37 + line) % len(said)]} for line in range(_MESSAGES))
        (folder / "a.jsonl").write_text("".join(json.dumps(message) + "\n" for message in messages))
    with Memory.open(vault, embeddings="off", capture="manual", dream="off") as owner:
        bench.remefs.command("wait", "--vault", vault)

        def search(memory: Memory, question: str) -> None:
            if not (reply := memory.query_memory(question)) or "incomplete" in " ".join(reply.notices):
                raise BenchError(f"the reply to {question!r} is empty or incomplete")

        times = []
        for n in range(0, count, max(1, count // _ASKED)):
            buyer, (first, second) = (
                owner.space("shop").space(f"b{n}"),
                (said[(n * 37 + k) % len(said)] for k in (0, 1)),
            )
            times.append((timed(search, buyer, first), timed(search, buyer, second), timed(search, owner, first)))
    return dict(zip(("cold", "warm", "by the owner"), map(median, zip(*times, strict=True)), strict=True))
