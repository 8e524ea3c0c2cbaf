"""Cases: questions whose evidence is known, and how a reply scores against one."""

import json
import statistics
import time
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from remefs.errors import RemefsError, Unreadable
from remefs.notes.encoding import decode
from remefs.patterns import regex

BUDGETS = (8000, 2000)
ASKED_AGAIN = "asked again"
"""The kind of a case that borrows the evidence of a later search."""
_NEXT_ROW = regex(r"[^\s,\[\]]")
Row = TypeVar("Row")


@dataclass(frozen=True, slots=True)
class Case:
    question: str
    evidence: tuple[str, ...]
    kind: str = ""
    unwanted: tuple[str, ...] = ()
    """Passages that were called bad."""
    paths: tuple[str, ...] = ()
    """Where the evidence is, if that is known."""
    options: tuple[tuple[str, str], ...] = ()
    time: float = 0.0
    """When it was asked. A set's cases count as asked in their order."""


def read_cases(file: Path) -> list[Case]:
    if not (cases := read_rows(file, _case, '{"question": "...", "evidence": ["words from a note", ...]}')):
        raise RemefsError(f"{file} holds no questions")
    return cases


def read_rows(file: Path, parse: Callable[[Any], Row], shape: str) -> list[Row]:
    """One object a line. An editor may have indented them, or put them in an array."""
    try:
        text = decode(file.read_bytes())
    except Unreadable as error:
        raise RemefsError(f"{file}: {error}") from None
    rows: list[Row] = []
    end = 0
    while start := _NEXT_ROW.search(text, end):
        try:
            row, end = json.JSONDecoder().raw_decode(text, start.start())
            rows.append(parse(row))
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            line = text.count("\n", 0, start.start()) + 1
            raise RemefsError(f"{file}, line {line}: expected {shape}") from None
    return rows


def case_from(row: dict[str, Any]) -> Case:
    """One that another process sent, as `dataclasses.asdict` gives it."""
    evidence, unwanted, paths = (tuple(row[name]) for name in ("evidence", "unwanted", "paths"))
    options = tuple((key, value) for key, value in row["options"])
    return Case(row["question"], evidence, row["kind"], unwanted, paths, options, row["time"])


def _case(row: Any) -> Case:
    evidence = row["evidence"] if isinstance(row["evidence"], list) else [row["evidence"]]
    if not (row["question"].strip() and evidence and all(map(letters, evidence))):
        raise ValueError
    return Case(row["question"], tuple(evidence), "" if row.get("kind") is None else str(row["kind"]))


def recall(reply: str, evidence: tuple[str, ...], budget: int) -> float:
    """The share of the evidence that is whole in the first `budget` characters. Only letters and digits count."""
    seen = letters(reply[:budget])
    return statistics.fmean(letters(passage) in seen for passage in evidence) if evidence else 0.0


def measure(case: Case, ask: Callable[[Case], str]) -> dict[str, float | str]:
    start = time.perf_counter()
    reply = ask(case)
    spent = {"ms": (time.perf_counter() - start) * 1000, "characters": len(reply)}
    return {"kind": case.kind, **{f"@{n}": recall(reply, case.evidence, n) for n in BUDGETS}, **spent}


def summarise(rows: list[dict[str, float | str]]) -> dict[str, dict[str, float]]:
    """For all the questions, and for each kind."""
    groups = {"all": rows} | {
        str(k): [r for r in rows if r["kind"] == k] for k in sorted({r["kind"] for r in rows} - {"", "all"})
    }
    return {
        kind: {
            "questions": len(group),
            **{f"@{n}": round(statistics.mean(float(row[f"@{n}"]) for row in group), 3) for n in BUDGETS},
            **{key: round(statistics.median(float(row[key]) for row in group), 1) for key in ("characters", "ms")},
        }
        for kind, group in groups.items()
    }


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFC", text).casefold()))
