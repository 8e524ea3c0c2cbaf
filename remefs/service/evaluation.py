"""Score replies against questions whose evidence is known."""

import json
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from remefs.errors import RemefsError
from remefs.notes.encoding import decode

BUDGETS = (8000, 2000)


@dataclass(frozen=True, slots=True)
class Case:
    question: str
    evidence: tuple[str, ...]
    kind: str


def read_cases(file: Path) -> list[Case]:
    cases = []
    for number, line in enumerate(decode(file.read_bytes()).split("\n"), 1):
        try:
            if line.strip():
                row = json.loads(line)
                evidence = [row["evidence"]] if isinstance(row["evidence"], str) else row["evidence"]
                if not (row["question"].strip() and evidence and all(map(letters, evidence))):
                    raise ValueError
                cases.append(Case(row["question"], tuple(evidence), str(row.get("kind", ""))))
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            shape = '{"question": "...", "evidence": ["words from a note", ...]}'
            raise RemefsError(f"{file}, line {number}: expected {shape}") from None
    if not cases:
        raise RemefsError(f"{file} holds no questions")
    return cases


def recall(reply: str, case: Case, budget: int) -> float:
    """The share of the evidence that is whole in the first `budget` characters. Only letters and digits count."""
    seen = letters(reply[:budget])
    return statistics.mean(letters(passage) in seen for passage in case.evidence)


def measure(case: Case, ask: Callable[[str], str]) -> dict[str, float | str]:
    start = time.perf_counter()
    reply = ask(case.question)
    spent = {"ms": (time.perf_counter() - start) * 1000, "characters": len(reply)}
    return {"kind": case.kind, **{f"@{n}": recall(reply, case, n) for n in BUDGETS}, **spent}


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
    return "".join(filter(str.isalnum, text.casefold()))
