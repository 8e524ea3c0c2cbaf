"""A question with its pool of passages, examined once and scored many times."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from remefs.app.wiring import App
from remefs.experience.cases import BUDGETS, Case, letters, read_cases, recall
from remefs.index.traits import CLAIM
from remefs.notes.masks import Mask
from remefs.search.filters import sift
from remefs.search.packing import Packer
from remefs.search.query import Query
from remefs.search.ranking import Weights
from remefs.search.reply import Reply
from remefs.search.retriever import Retrieval
from remefs.search.scoring import score
from remefs.vault.home import Home

from .copies import make_copy


@dataclass(frozen=True)
class Trial:
    family: str
    """Sets in one folder are one data set."""
    vault: str
    case: Case
    exam: Retrieval | None
    evidence: list[int]
    """The passages of the pool that hold the evidence."""

    @property
    def sources(self) -> np.ndarray:
        assert self.exam
        return _sources(self.exam)

    def recalls(self, weights: Weights, fusion: str = "weighted") -> list[float]:
        if self.exam is None:
            return [0.0] * len(BUDGETS)
        scored = score(self.exam, weights, Query("").hops, fusion)
        sifted = sift(self.exam, scored.scores, scored.eligible, 76, "both")
        reply = Reply("", tuple(Packer(self.exam.pool, sifted, Mask()).pack(max(BUDGETS), None))).markdown()
        return [recall(reply, self.case.evidence, budget) for budget in BUDGETS]


def examine(folder: Path, family: str, work: Path, at_most: int, *, dreamt: bool) -> Iterator[tuple[bool, Trial]]:
    """Each question without vectors and with. The vault's copy in `work` is kept, and its vectors with it."""
    copy = work / (f"{folder.name}-dreamt" if dreamt else folder.name)
    if not copy.exists():
        make_copy(folder / "vault", copy, dreamt=dreamt)
    cases = read_cases(folder / "questions.jsonl")
    for vectors in (False, True):
        home = Home(copy)
        home.acquire()
        service = App(home, {"embeddings": "on" if vectors else "off", "dream": "off", "capture": "manual"})
        while not service.status_reporter.progress().idle:
            time.sleep(0.05)
        for case in cases[:: -(-len(cases) // at_most)]:
            exam = service.engine.searcher.retriever.examine(Query(case.question), [])
            yield vectors, Trial(family, folder.name, case, exam, _evidence(exam, case) if exam else [])
        service.close()


def _sources(exam: Retrieval) -> np.ndarray:
    """The passages that can be labelled as evidence. A claim or a card that is not labelled may answer all the same."""
    pool = exam.pool
    return np.flatnonzero((pool.traits & CLAIM == 0) & ~np.array([block.echo for block in pool.blocks])[pool.block])


def _evidence(exam: Retrieval, case: Case) -> list[int]:
    texts = {p: letters(shown.text) for p, shown in exam.pool.shown(_sources(exam).tolist()).items()}
    wanted = map(letters, case.evidence)
    holders = (
        [p for p, text in texts.items() if words in text or (len(text) > 300 and text in words)] for words in wanted
    )
    return [passages[0] for passages in holders if passages]
