"""Score the share of each question's evidence that is whole in the start of its reply.

A set is a folder with vault/ and questions.jsonl, whose rows have "question" and "evidence", a list of strings.
"""

import json
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from .product import Remefs
from .report import markdown
from .system import BenchError, progress

WINDOWS = (8000, 2000)


@dataclass(frozen=True)
class Question:
    text: str
    evidence: list[str]

    def share_in(self, shown: str) -> float:
        """Case, spacing and punctuation are ignored: a reply may quote or wrap a passage."""
        letters = _letters(shown)
        return fmean(_letters(piece) in letters for piece in self.evidence)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())


def load(folder: Path) -> list[Question]:
    file = folder / "questions.jsonl"
    if not (file.is_file() and (folder / "vault").is_dir()):
        raise BenchError(f"{folder} is not a set: it needs vault/ and questions.jsonl")
    questions = []
    for number, line in enumerate(file.read_bytes().splitlines(), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except ValueError as error:
            raise BenchError(f"{file}, line {number}, is not JSON: {error}") from error
        match row:
            case {"question": str(text), "evidence": [_, *_] as pieces} if all(isinstance(p, str) for p in pieces):
                questions.append(Question(text, list(pieces)))
            case _:
                raise BenchError(f'{file}, line {number}, needs "question" and "evidence", a list of strings')
    if not questions:
        raise BenchError(f"{file} holds no questions")
    return questions


def score(remefs: Remefs, vault: Path, questions: list[Question], options: str) -> list[list[float]]:
    """For each question, its share in each of the windows. A copy is mounted, so the set gains no index."""
    with tempfile.TemporaryDirectory(prefix="remefs-recall-") as scratch:
        # Without the set's modes, which may be read-only.
        copy = shutil.copytree(vault, Path(scratch, "vault"), copy_function=shutil.copyfile)
        copy.chmod(0o700)
        with remefs.mount(copy, Path(scratch, "mnt"), options) as mount:
            mount.wait()
            replies = [(question, mount.search(question.text)) for question in questions]
    return [[question.share_in(reply[:window]) for window in WINDOWS] for question, reply in replies]


def table(remefs: Remefs, folders: list[Path], options: str) -> str:
    """A row for each set, and one in which every question of every set weighs the same."""
    sets = {folder: load(folder) for folder in folders}
    shares = {}
    for folder, questions in sets.items():
        progress(f"asking {len(questions)} questions of {folder}")
        shares[str(folder)] = score(remefs, folder / "vault", questions, options)
    if len(shares) > 1:
        shares["**all**"] = [row for rows in shares.values() for row in rows]
    return markdown(
        ["set", "questions", *(f"in {window:,} characters" for window in WINDOWS)],
        (
            [name, str(len(rows)), *(f"{fmean(column):.3f}" for column in zip(*rows, strict=True))]
            for name, rows in shares.items()
        ),
    )
