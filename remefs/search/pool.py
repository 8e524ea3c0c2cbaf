"""The passages of the candidate blocks, side by side in arrays."""

import functools
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from remefs.index import runs
from remefs.index.blocks import Block
from remefs.index.traits import SPOKEN
from remefs.index.vector_table import blank, unpack
from remefs.models.embedder import Vectors
from remefs.notes.terms import code, terms
from remefs.search import loops

Scores = NDArray[np.float64]
Mask = NDArray[np.bool_]
_COMMON = 40


class Shown(NamedTuple):
    """A passage as a reader sees it."""

    path: str
    start_line: int
    end_line: int
    day: int
    text: str
    headings: str
    """With line ends between them."""
    minute: int
    """Of the day, for a message; else -1."""

    def adjoins(self, before: "Shown | None") -> bool:
        return before is not None and before.day == self.day and before.headings == self.headings


class Pool:
    def __init__(self, blocks: list[Block]) -> None:
        """The blocks of a file must come together and in order."""
        self.blocks = blocks
        self._code_bytes = b"".join([block.codes for block in blocks])
        self.codes = np.frombuffer(self._code_bytes, np.uint32)
        self._table, follows, opening, self._files = loops.lay_out(blocks)
        block, self.file, run, self.start_line, self.end_line, self.day, self.traits, self.size = self._table[:8]
        self.first_code, self.length, self._label_code, self._label_length = self._table[8:12]
        self.block = block
        """For each passage, its place in `blocks`."""
        self.follows = follows
        """Whether a passage comes straight after the one before it here."""
        self.starts = (~follows).nonzero()[0]
        self.run = run
        """Which of the unbroken runs of passages, beginning at `starts`, each is in."""
        self.opening = opening
        """1 for a note's first passage, 1/2 for its second, and so on."""
        self._paths = [block.path for block in blocks]
        self._bases = [block.base for block in blocks]
        self.has_spaces = any(self._bases)
        self._vectors: bytes | None = None

    def __len__(self) -> int:
        return len(self.block)

    def tally(self, codes: Sequence[int]) -> tuple[Scores, Scores]:
        """A row for each code: how often it is in each passage, and 1 where its note's names or headings have it."""
        return loops.tally(self._table, self.codes, codes)

    def mentioning(self, names: Collection[bytes]) -> dict[bytes, list[int]]:
        """For each run of codes, the passages that have it. None do if it is so common as to mean nothing."""
        found: dict[bytes, list[int]] = {}
        places = runs.Runs(names).find(self._code_bytes, _COMMON + 1) if names else []
        counts = Counter([run for _, run in places])
        places = [(place, run) for place, run in places if counts[run] <= _COMMON]
        around = self.first_code.searchsorted([place for place, _ in places], "right") - 1
        ends = self.first_code[around] + self.length[around]
        for (place, run), passage, end in zip(places, around.tolist(), ends.tolist(), strict=True):
            if passage >= 0 and end >= place + len(run) // 4:
                passages = found.setdefault(run, [])
                if passages[-1:] != [passage]:
                    passages.append(passage)
        return found

    def having(self, run: bytes) -> Mask:
        """The passages that have these codes in a row, or have them in their label."""
        places = np.array([*(place for place, _ in runs.Runs([run]).find(self._code_bytes)), len(self.codes)])
        in_text, in_label = (
            places[places.searchsorted(first)] + len(run) // 4 <= first + length
            for first, length in ((self.first_code, self.length), (self._label_code, self._label_length))
        )
        return np.asarray(in_text | in_label)

    @functools.cached_property
    def speaker(self) -> NDArray[np.uint32]:
        """The code of whoever says each passage, also for the later pieces of a long message. 0 if nobody does."""
        continues = np.zeros(len(self), bool)
        continues[1:] = self.follows[1:] & (self.start_line[1:] == self.end_line[:-1])
        first = np.maximum.accumulate(np.where(continues, 0, np.arange(len(self))))
        return np.where(self.traits & SPOKEN > 0, self.codes.take(self.first_code[first], mode="clip"), 0)

    @functools.cached_property
    def by_assistant(self) -> Mask:
        return np.asarray(self.speaker == code(terms("assistant")[0]))

    def base_of(self, passage: int) -> str:
        """The way to its space."""
        return self._bases[int(self.block[passage])]

    def of_file(self, file: int) -> range:
        return self._files.get(file, range(0))

    def at(self, file: int, line: int, slack: int) -> list[int]:
        return self.covering(file, line - slack, line + slack)

    def covering(self, file: int, first: int, last: int) -> list[int]:
        """The passages that have any of these lines."""
        return loops.covering(self._table, self.of_file(file), first, last)

    def shifted(self, values: Scores, by: int) -> Scores:
        """For each passage, the value of the one `by` places before it in its note; after it, if negative."""
        return loops.shifted(self.run, values, by)

    def best_of_note(self, values: Scores) -> Scores:
        return np.asarray(np.maximum.reduceat(values, self.starts)[self.run])

    def similarity(self, vector: Vectors) -> Scores:
        """0 for a passage that has no vector."""
        return loops.products(self._packed(len(vector)), np.ascontiguousarray(vector, np.float32))

    def vectors(self, size: int, passages: list[int] | NDArray[np.intp] | slice = slice(None)) -> Vectors:
        """All zero for a passage that has none."""
        return unpack(np.frombuffer(self._packed(size), np.int8).reshape(len(self), -1)[passages].tobytes(), size)

    def _packed(self, size: int) -> bytes:
        if self._vectors is None:
            counts = zip(self.blocks, np.bincount(self.block).tolist(), strict=True)
            self._vectors = b"".join([block.vectors or blank(count, size) for block, count in counts])
        return self._vectors

    def codes_of(self, passages: NDArray[np.intp]) -> list[bytes]:
        spans = zip((4 * self.first_code[passages]).tolist(), (4 * self.length[passages]).tolist(), strict=True)
        return [self._code_bytes[start : start + size] for start, size in spans]

    def shown(self, passages: Iterable[int]) -> dict[int, Shown]:
        return loops.shown(self._table, self.blocks, self._paths, passages, Shown)
