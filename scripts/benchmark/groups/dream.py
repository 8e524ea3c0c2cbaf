"""A dream over the same new cards, in a vault of all the notes and in one of a tenth of them. No model is used."""

from collections.abc import Iterator
from datetime import date, timedelta
from fractions import Fraction
from pathlib import Path
from statistics import median

from .. import corpus
from ..bench import Bench
from ..product import KEYWORDS_ONLY
from ..report import Peer, Row
from ..system import BenchError, progress, timed

_NEW_CARDS, _ROUNDS = 36, 3
_FIRST_NEW_DAY = date(2025, 3, 1)


def measure(bench: Bench) -> Iterator[Row]:
    notes = sorted(bench.notes.rglob("*.md"))
    new = sorted(corpus.ensure_notes(bench.scratch / "new", _NEW_CARDS * _ROUNDS, seed=-1).rglob("*.md"))
    few, many = (_dreams(bench, chosen, new) for chosen in (notes[::10], notes))
    yield Row(f"dream of {_NEW_CARDS} new cards", many, Peer("a tenth of the notes", few), Fraction(2))


def _dreams(bench: Bench, notes: list[Path], new: list[Path]) -> float:
    vault = bench.scratch / f"vault-{len(notes)}"
    for note in notes:
        _write_card(note, vault / note.relative_to(bench.notes))
    with bench.remefs.mount(vault, bench.scratch / "mnt", f"{KEYWORDS_ONLY},dream=off") as mount:
        dream = ("dream", "--vault", mount.point)
        mount.wait()
        progress(f"dreaming {len(notes):,} cards")
        progress(f"that took {timed(bench.remefs.command, *dream):.0f} s")
        times = []
        for n in range(_ROUNDS):
            for note in new[n::_ROUNDS]:
                _write_card(note, vault / f"daily/{_FIRST_NEW_DAY + timedelta(n)}" / note.name)
            mount.wait()
            before = _size_of_digest(vault)
            times.append(timed(bench.remefs.command, *dream))
            if _size_of_digest(vault) <= before:
                raise BenchError("a dream over new cards added nothing to digest/")
        return median(times)


def _write_card(note: Path, card: Path) -> None:
    """The note's first paragraph is its one statement. The rest is fenced, so that it is indexed and not dreamt."""
    header, first, rest = note.read_text(encoding="utf-8").split("\n\n", 2)
    card.parent.mkdir(parents=True, exist_ok=True)
    card.write_text(f"{header}\n\n- {first}\n\n```\n{rest}```\n", encoding="utf-8")


def _size_of_digest(vault: Path) -> int:
    return sum(file.stat().st_size for file in (vault / "digest").rglob("*.md"))
