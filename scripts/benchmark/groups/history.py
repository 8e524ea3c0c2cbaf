"""How the cost of adding to one note, of its log, and of capturing one day's sessions grows with ten times the work."""

import json
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from remefs.client.transports import open_local_transport
from remefs.vault.access import Caller

from ..bench import Bench
from ..growth import SETTINGS, cpu, journal_bytes, tenfold
from ..report import Row
from ..system import BenchError

_NOTE, _LOGGED = "note.md", 100


def measure(bench: Bench) -> Iterator[Row]:
    yield from tenfold(
        bench,
        _add,
        2000,
        ("{} API `add`s to one note, CPU time", "s"),
        ("`log` of that note, CPU time", "s"),
        ("bytes of the journal after {} `add`s", "count"),
    )
    yield from tenfold(
        bench,
        _capture,
        500,
        ("capturing {} sessions of one day, CPU time", "s"),
        ("bytes of the journal after {} sessions", "count"),
    )


def _add(vault: Path, texts: list[str]) -> tuple[float, float, int]:
    with closing(open_local_transport(str(vault), SETTINGS, "bench")) as api:
        api.call("add", text="The first call imports what it needs.")
        adding = cpu(lambda: [api.call("add", text=text, path=_NOTE) for text in texts])
        api.call("search", query=texts[-1])
        asked = {"path": _NOTE, "since": None, "limit": _LOGGED, "diffs": True, "as_json": False}
        logging = cpu(lambda: api.connection.change("log", Caller(api.by), **asked))
    return adding, logging, journal_bytes(vault)


def _capture(vault: Path, texts: list[str]) -> tuple[float, int]:
    (vault / "session").mkdir(parents=True)
    for n, text in enumerate(texts):
        said = f"We decided to use {text.rstrip('?')} for project {n}."
        message = {"role": "user", "timestamp": "2026-03-04T10:00:00", "content": said}
        (vault / f"session/{n}.jsonl").write_text(json.dumps(message) + "\n", "utf-8")
    with closing(open_local_transport(str(vault), SETTINGS, "bench")) as api:
        taken = cpu(lambda: api.connection.change("capture", Caller(api.by)))
    if len(list(vault.glob("daily/*/*.md"))) != len(texts):
        raise BenchError("capture did not make a card of each session")
    return taken, journal_bytes(vault)
