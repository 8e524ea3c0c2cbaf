"""The passages of the candidate blocks, side by side in arrays."""

import os
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from remefs.index.blocks import COLUMNS, DAY, END_LINE, START_LINE, TERMS, TEXT_END, TEXT_START, Block, as_rows
from remefs.index.terms import code
from remefs.index.vector_table import blank, similarities
from remefs.models.embedder import Vectors

Scores = NDArray[np.float64]


class Pool:
    def __init__(self, blocks: list[Block]) -> None:
        """The blocks of a file must come together and in order."""
        self.blocks = blocks
        self._rows = as_rows(b"".join([block.rows for block in blocks]))
        self._codes = np.frombuffer(b"".join([block.codes for block in blocks]), "<u4")
        self._term_ends = np.cumsum(self._rows[:, TERMS])
        is_passage = self._rows[:, START_LINE] > 0
        self._passages = np.flatnonzero(is_passage)
        self._labels = np.maximum.accumulate(np.where(is_passage, 0, np.arange(len(is_passage))))[self._passages]
        sizes = [len(block.rows) // (4 * COLUMNS) for block in blocks]
        self.block = np.repeat(np.arange(len(blocks)), sizes)[self._passages]
        """For each passage, its place in `blocks`."""
        rows = self._rows[self._passages]
        self.start_line, self.end_line = rows[:, START_LINE], rows[:, END_LINE]
        self.day, self.length = rows[:, DAY], rows[:, TERMS]
        self.size = rows[:, TEXT_END] - rows[:, TEXT_START]
        self.file = np.array([block.file for block in blocks])[self.block]
        place = np.array([block.position for block in blocks])[self.block]
        self.follows = np.zeros(len(rows), bool)
        """Whether a passage comes straight after the one before it here."""
        self.follows[1:] = (self.file[1:] == self.file[:-1]) & (place[1:] - place[:-1] <= 1)
        self._run = np.cumsum(~self.follows)

    def __len__(self) -> int:
        return len(self._passages)

    def counts(self, terms: Iterable[str]) -> tuple[Scores, Scores]:
        """How often each term is in each passage, and in its note's names and its headings."""
        wanted = np.array([code(term) for term in terms], np.uint32)
        term, place = np.divmod(np.flatnonzero(wanted[:, None] == self._codes), max(1, len(self._codes)))
        width = len(self._rows)
        cells = term * width + np.searchsorted(self._term_ends, place, "right")
        counts = np.bincount(cells, minlength=len(wanted) * width).reshape(len(wanted), width).astype(np.float64)
        return counts[:, self._passages], counts[:, self._labels]

    def shifted(self, values: Scores, by: int) -> Scores:
        """For each passage, the value of the one `by` places before it in its note; after it, if negative."""
        result = np.zeros_like(values)
        here, there = (slice(by, None), slice(None, -by)) if by > 0 else (slice(None, by), slice(-by, None))
        result[..., here] = values[..., there] * (self._run[here] == self._run[there])
        return result

    def similarity(self, vector: Vectors) -> tuple[Scores, NDArray[np.bool_]]:
        """Each passage's cosine to `vector`, and whether it has a vector yet."""
        counts = np.bincount(self.block).tolist()
        data = b"".join([b.vectors or blank(n, len(vector)) for b, n in zip(self.blocks, counts, strict=True)])
        cosines = similarities(data, vector).astype(np.float64)
        return cosines, cosines != 0

    def path(self, passage: int) -> str:
        return os.fsdecode(self.blocks[self.block[passage]].path)

    def text(self, passage: int) -> str:
        return self._text(passage, self._passages[passage])

    def headings(self, passage: int) -> tuple[str, ...]:
        return tuple(filter(None, self._text(passage, self._labels[passage]).split("\n")))

    def same_section(self, first: int, second: int) -> bool:
        return bool(self._labels[first] == self._labels[second]) or self.headings(first) == self.headings(second)

    def _text(self, passage: int, row: int) -> str:
        return self.blocks[int(self.block[passage])].text[self._rows[row, TEXT_START] : self._rows[row, TEXT_END]]
