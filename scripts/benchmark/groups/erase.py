"""Erase a phrase from the start of a transcript that has a version for each message, beside a tenth as many."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from remefs.journal.journal import Journal
from remefs.journal.versions import Content, make_version
from remefs.layout import LOCAL
from remefs.vault.changes import OUTSIDE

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
    _write_versions(vault, [f"I live in {_PHRASE}.", *corpus.questions(count - 1, bench.seed)])
    with bench.remefs.mount(vault, bench.scratch / "mnt", f"{KEYWORDS_ONLY},capture=manual,dream=off") as mount:
        mount.wait()
        taken = timed(bench.remefs.command, "erase", "--text", _PHRASE, "--yes", "--vault", mount.point)
    if _PHRASE in (left := chat.read_text("utf-8")) or left.count("\n") != count:
        raise BenchError("the erase left the phrase, or took other lines")
    return taken


def _write_versions(vault: Path, texts: list[str]) -> None:
    """Straight into the journal. Through a mount, each would take a pause of a quarter of a second."""
    (vault / LOCAL).mkdir(parents=True)
    with (
        closing(Journal(vault / LOCAL / "journal.db", threading.RLock())) as journal,
        (vault / _CHAT).open("a+b") as file,
    ):
        for text in texts:
            file.write(json.dumps({"role": "user", "content": text}).encode() + b"\n")
            was = journal.on_disk(_CHAT)
            content = Content(*journal.contents.store(file, was.digest, only_grew=True), time.time())
            journal.add(make_version(_CHAT, was.versions, content, journal.stamp(OUTSIDE)), on_disk="")
