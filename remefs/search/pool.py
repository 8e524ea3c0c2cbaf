"""The passages of the candidate blocks, side by side in arrays."""

import functools
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from remefs.index import blocks as layout
from remefs.index.blocks import Block
from remefs.index.graph import base_key
from remefs.index.names import Sieve
from remefs.index.traits import CLAIM, CLOCK_SHIFT, PROPERTIES, SPOKEN
from remefs.index.vector_table import blank, unpack
from remefs.models.embedder import Vectors
from remefs.notes.terms import code, terms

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
        self._rows = layout.as_rows(b"".join([block.rows for block in blocks]))
        self._code_bytes = b"".join([block.codes for block in blocks])
        self.codes = np.frombuffer(self._code_bytes, "<u4")
        sizes = self._rows[:, layout.TERMS]
        self._term_ends = np.cumsum(sizes)
        is_passage = self._rows[:, layout.START_LINE] > 0
        self._passages = np.flatnonzero(is_passage)
        self._labels = np.maximum.accumulate(np.arange(len(is_passage)) * ~is_passage)[self._passages]
        counts = [len(block.rows) // (4 * layout.COLUMNS) for block in blocks]
        self.block = np.repeat(np.arange(len(blocks)), counts)[self._passages]
        """For each passage, its place in `blocks`."""
        columns = self._rows[self._passages].T
        self.start_line, self.end_line, self.day, text_start, text_end, self.length, self.traits = columns
        self.size = text_end - text_start
        self.first_code = (self._term_ends - sizes)[self._passages]
        self.file, place = np.array([(block.file, block.position) for block in blocks])[self.block].T
        self.follows = np.zeros(len(self.block), bool)
        """Whether a passage comes straight after the one before it here."""
        self.follows[1:] = (self.file[1:] == self.file[:-1]) & (place[1:] - place[:-1] <= 1)
        # A claim stands alone: the one beside it is no context, and has its own dates.
        claim = self.traits & CLAIM > 0
        if claim.any():
            self.follows[1:] &= ~(claim[1:] | claim[:-1]) | (self.start_line[1:] == self.end_line[:-1])
        is_text = self.traits & PROPERTIES == 0
        self.follows[1:] &= is_text[1:] & is_text[:-1]
        self.starts = np.flatnonzero(~self.follows)
        self.run = np.cumsum(~self.follows) - 1
        """Which of the unbroken runs of passages, beginning at `starts`, each is in."""
        self.opening = (place[self.starts] == 0)[self.run] / (1 + np.arange(len(self.run)) - self.starts[self.run])
        """1 for a note's first passage, 1/2 for its second, and so on."""
        self.opening *= is_text
        self._near = {by: self.run[by:] == self.run[:-by] for by in (1, 2)}
        self._paths = [block.path.decode(errors="surrogateescape") for block in blocks]
        self._bases = list(map(base_key, self._paths))
        self._files: dict[int, range] = {}
        end = 0
        for block, count in zip(blocks, np.bincount(self.block).tolist(), strict=True):
            self._files[block.file] = range(self._files.get(block.file, range(end, end)).start, end := end + count)
        self._vectors: Vectors | None = None

    def __len__(self) -> int:
        return len(self._passages)

    def find(self, codes: Sequence[int]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Every place in `self.codes` that holds one of the given codes, and which of them it holds."""
        wanted = np.array(codes, np.uint32)
        which, place = np.divmod(np.flatnonzero(wanted[:, None] == self.codes), max(1, len(self.codes)))
        return which, place

    def tally(self, which: NDArray[np.intp], place: NDArray[np.intp], kinds: int) -> tuple[Scores, Scores]:
        """How many of each kind of place are in each passage, and in its note's names and its headings."""
        width = len(self._rows)
        cells = which * width + self._term_ends.searchsorted(place, "right")
        counts = np.bincount(cells, minlength=kinds * width).reshape(kinds, width).astype(np.float64)
        return counts[:, self._passages], counts[:, self._labels]

    def mentioning(self, runs: Collection[bytes]) -> dict[bytes, list[int]]:
        """For each run of codes, the passages that have it. None do if it is so common as to mean nothing."""
        sieve, starting = Sieve(14), defaultdict(list)
        for run in runs:
            sieve.add(run)
            starting[run[:4]].append(run)
        codes, found = self._code_bytes, dict[bytes, list[int]]()
        pairs = [
            (run, at // 4)
            for at in (sieve.places(codes) if runs else ())
            for run in starting.get(codes[at : at + 4], ())
            if codes.startswith(run, at)
        ]
        counts = Counter(run for run, _ in pairs)
        rows = self._term_ends.searchsorted([place for _, place in pairs], "right")
        about = self._term_ends[rows], self._rows[rows, layout.START_LINE], self._passages.searchsorted(rows)
        for (run, place), end, line, passage in zip(pairs, *(column.tolist() for column in about), strict=True):
            if counts[run] <= _COMMON and line and end >= place + len(run) // 4:
                passages = found.setdefault(run, [])
                if passages[-1:] != [passage]:
                    passages.append(passage)
        return found

    def having(self, run: bytes) -> Mask:
        """The passages that have these codes in a row, or have them in their label."""
        wanted, found = np.frombuffer(run, "<u4"), np.zeros(len(self._rows), bool)
        room = max(0, len(self.codes) - len(wanted) + 1)
        likely = (self.codes[:room] == wanted[0]) & (self.codes[len(wanted) - 1 :][:room] == wanted[-1])
        places = np.array([n for n in likely.nonzero()[0].tolist() if self._code_bytes.startswith(run, 4 * n)], int)
        rows = self._term_ends.searchsorted(places, "right")
        found[rows[self._term_ends[rows] >= places + len(wanted)]] = True
        return np.asarray(found[self._passages] | found[self._labels])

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
        span = self.of_file(file)
        here = slice(span.start, span.stop)
        lines = zip(span, self.start_line[here].tolist(), self.end_line[here].tolist(), strict=True)
        return [passage for passage, start, end in lines if start - slack <= line <= end + slack]

    def shifted(self, values: Scores, by: int) -> Scores:
        """For each passage, the value of the one `by` places before it in its note; after it, if negative."""
        result = np.zeros(values.shape)
        here, there = (slice(by, None), slice(None, -by)) if by > 0 else (slice(None, by), slice(-by, None))
        np.multiply(values[..., there], self._near[abs(by)], out=result[..., here])
        return result

    def best_of_note(self, values: Scores) -> Scores:
        return np.asarray(np.maximum.reduceat(values, self.starts)[self.run])

    def vectors(self, size: int) -> Vectors:
        """All zero for a passage that has none."""
        if self._vectors is None:
            counts = np.bincount(self.block).tolist()
            data = b"".join([block.vectors or blank(n, size) for block, n in zip(self.blocks, counts, strict=True)])
            self._vectors = unpack(data, size)
        return self._vectors

    def codes_of(self, passages: NDArray[np.intp]) -> list[bytes]:
        spans = zip((4 * self.first_code[passages]).tolist(), (4 * self.length[passages]).tolist(), strict=True)
        return [self._code_bytes[start : start + size] for start, size in spans]

    def shown(self, passages: list[int]) -> dict[int, Shown]:
        chosen = np.array(passages, np.intp)
        rows, labels = self._rows[self._passages[chosen]].tolist(), self._rows[self._labels[chosen]].tolist()
        found = {}
        for passage, block, row, label in zip(passages, self.block[chosen].tolist(), rows, labels, strict=True):
            start_line, end_line, day, text_start, text_end, _, traits = row
            text, minute = self.blocks[block].text, (traits >> CLOCK_SHIFT) - 1
            said, headings = text[text_start:text_end], text[label[layout.TEXT_START] : label[layout.TEXT_END]]
            found[passage] = Shown(self._paths[block], start_line, end_line, day, said, headings, minute)
        return found
