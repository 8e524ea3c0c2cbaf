"""Erase a phrase from the start of a transcript that has a version for each message, beside a tenth as many."""

import json
from collections.abc import Iterator
from contextlib import closing

from remefs.service.service import Service
from remefs.vault.changes import Writer
from remefs.vault.home import Home

from .. import corpus
from ..bench import Bench
from ..product import KEYWORDS_ONLY
from ..report import Peer, Row
from ..system import BenchError, progress, timed

_CHAT, _PHRASE = "session/chat.jsonl", "Rua das Flores"


def measure(bench: Bench) -> Iterator[Row]:
    few, many = (_erase(bench, count) for count in (bench.note_count // 10, bench.note_count))
    yield Row(f"erase from {bench.note_count:,} versions of a transcript", many, Peer("a tenth as many", few))


def _erase(bench: Bench, count: int) -> float:
    progress(f"appending {count:,} messages")
    chat = (vault := bench.scratch / f"vault-{count}") / _CHAT
    chat.parent.mkdir(parents=True)
    (home := Home(vault)).acquire()
    # Through a mount, each version would take a pause of a quarter of a second.
    with closing(Service(home, {"embeddings": "off"}, brief=True)) as service:
        for text in (f"I live in {_PHRASE}.", *corpus.questions(count - 1, bench.seed)):
            service.appender.append(_CHAT, json.dumps({"role": "user", "content": text}) + "\n", Writer("", "bench"))
            service.archive.recorder.record(_CHAT)
    with bench.remefs.mount(vault, bench.scratch / "mnt", f"{KEYWORDS_ONLY},capture=manual,dream=off") as mount:
        mount.wait()
        taken = timed(bench.remefs.command, "erase", "--text", _PHRASE, "--yes", "--vault", mount.point)
    if _PHRASE in (left := chat.read_text("utf-8")) or left.count("\n") != count:
        raise BenchError("the erase left the phrase, or took other lines")
    return taken
