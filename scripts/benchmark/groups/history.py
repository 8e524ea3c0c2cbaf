"""How the cost of adding to one note, of its log, and of capturing one day's sessions grows with ten times the work."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from fractions import Fraction
from pathlib import Path

from remefs.client.transports import open_local_transport
from remefs.layout import LOCAL
from remefs.vault.access import Caller

from .. import corpus
from ..bench import Bench
from ..report import Peer, Row, Unit
from ..system import BenchError, progress

_SETTINGS = {"embeddings": "off", "capture": "manual", "dream": "off"}
_NOTE, _LOGGED = "note.md", 100


def measure(bench: Bench) -> Iterator[Row]:
    adds, sessions = max(10, bench.note_count // 5), max(10, bench.note_count // 20)
    few, many = (_add(bench.scratch / f"adds-{n}", corpus.questions(n, bench.seed)) for n in (adds // 10, adds))
    yield _row(f"CPU of {adds:,} API `add`s to one note", few[0], many[0])
    yield _row("CPU of `log` of that note", few[1], many[1])
    few, many = (
        _capture(bench.scratch / f"sessions-{n}", corpus.questions(n, bench.seed)) for n in (sessions // 10, sessions)
    )
    yield _row(f"CPU of capturing {sessions:,} sessions of one day", few[0], many[0])
    yield _row("bytes of the journal after that", few[1], many[1], "count")


def _row(name: str, few: float, many: float, unit: Unit = "s") -> Row:
    return Row(name, many, Peer("a tenth as many", few), Fraction(12), unit)


def _cpu(work: Callable[[], object]) -> float:
    """Of all threads, so the indexing that goes on meanwhile counts."""
    start = time.process_time()
    work()
    return time.process_time() - start


def _add(vault: Path, texts: list[str]) -> tuple[float, float]:
    progress(f"adding {len(texts):,} lines to one note")
    with closing(open_local_transport(str(vault), _SETTINGS, "bench")) as api:
        api.call("add", text="The first call imports what it needs.")
        adding = _cpu(lambda: [api.call("add", text=text, path=_NOTE) for text in texts])
        api.call("search", query=texts[-1])
        asked = {"path": _NOTE, "since": None, "limit": _LOGGED, "diffs": True, "as_json": False}
        return adding, _cpu(lambda: api.connection.change("log", Caller(api.by), **asked))


def _capture(vault: Path, texts: list[str]) -> tuple[float, float]:
    progress(f"capturing {len(texts):,} sessions")
    (vault / "session").mkdir(parents=True)
    for n, text in enumerate(texts):
        said = f"We decided to use {text.rstrip('?')} for project {n}."
        message = {"role": "user", "timestamp": "2026-03-04T10:00:00", "content": said}
        (vault / f"session/{n}.jsonl").write_text(json.dumps(message) + "\n", "utf-8")
    with closing(open_local_transport(str(vault), _SETTINGS, "bench")) as api:
        taken = _cpu(lambda: api.connection.change("capture", Caller(api.by)))
    if len(list(vault.glob("daily/*/*.md"))) != len(texts):
        raise BenchError("capture did not make a card of each session")
    return taken, (vault / LOCAL / "journal.db").stat().st_size
