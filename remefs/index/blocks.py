"""Blocks: runs of neighbouring passages, the unit that the index stores and fetches.

tantivy and hnswlib only have to find the right few dozen blocks. Their passages are then scored side by side
from the arrays kept here, so each passage is indexed once however many neighbours it has.
"""

import hashlib
import zlib
from array import array
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from remefs.index.claim_notes import claim_traits, searched_passages, sentence
from remefs.index.traits import (
    CLAIM,
    CLOCK_SHIFT,
    ECHO,
    PROPERTIES,
    SPOKEN,
    SUPERSEDED,
    speaker_term,
    speakers,
    traits_of,
)
from remefs.notes.claims import HABIT, PINNED, Claim
from remefs.notes.forms import hidden_terms
from remefs.notes.note import Note
from remefs.notes.passages import Passage
from remefs.notes.statements import KINDS, is_echo
from remefs.notes.terms import analyse

MAX_PASSAGES = 64
_LONGEST_LABEL = 3000
_SOFT_SIZE, _HARD_SIZE = 2500, 4500

# The columns of a row. A row with line 0 is a label: the note's names and the headings of the rows after it.
START_LINE, END_LINE, DAY, TEXT_START, TEXT_END, TERMS, TRAITS = range(7)
COLUMNS = 7


class Block(NamedTuple):
    """A stored block. It is a tuple because a search reads dozens."""

    path: str
    id: int
    file: int
    position: int
    base: str
    rows: bytes
    codes: bytes
    text: str
    echo: bool
    vectors: bytes | None

    @property
    def lines(self) -> tuple[int, int]:
        """Its first and last; a note's first block takes in the frontmatter."""
        cells = memoryview(self.rows).cast("i")
        return cells[COLUMNS + START_LINE] if self.position else 1, max(cells[END_LINE::COLUMNS])


@dataclass(frozen=True, slots=True)
class Draft:
    """A block that is ready to be stored."""

    rows: bytes
    codes: bytes
    text: str
    words: str
    label_words: str
    tags: tuple[str, ...]
    first_day: int
    last_day: int
    passages: int
    last_line: int
    echo: bool
    """All its passages are copies of their evidence, in an extractive card or in claims."""
    digest: bytes
    """Equal for blocks that are the same in every way."""
    text_digest: bytes
    """Equal for blocks whose vectors are the same, wherever they have moved."""


@dataclass
class Drafted:
    """A note's blocks as they were last drafted, each after all that it was made from."""

    shared: tuple[object, ...] = ()
    blocks: list[tuple[list[Passage], list[Claim | None], Draft]] = field(default_factory=list)


def draft_blocks(note: Note, undated: date, last: Drafted | None = None) -> list[Draft]:
    """`undated` is the day of passages that have none of their own. `last` is drawn on, and brought up to date."""
    tags = [tag for tag in note.tags if tag not in (*KINDS, HABIT, PINNED)] if note.claims else note.tags
    label = " ".join((*note.names, note.description, *tags))[:_LONGEST_LABEL]
    claims = {n: claim for n, claim, _ in note.claims}
    # Echoes get blocks of their own, after the others, which need no vectors and which a search can pass over.
    own, echoes = searched_passages(note) if note.lasting else (note.passages, [])
    # Properties come after the text, so that a note still opens with its first paragraph.
    groups = [*own, *note.properties], echoes
    last, shared = last or Drafted(), (label, note.tags, note.day or undated, note.superseded, note.properties)
    earlier, blocks = last.blocks if last.shared == shared else [], []
    for n, run in enumerate(run for passages in groups for run in _runs(passages)):
        stated = [claims.get(passage.start_line) for passage in run] if claims else []
        is_same = n < len(earlier) and earlier[n][:2] == (run, stated)
        blocks.append(earlier[n] if is_same else (run, stated, _draft(run, label, note, undated, claims)))
    last.shared, last.blocks = shared, blocks
    return [draft for _, _, draft in blocks]


def as_rows(data: bytes) -> NDArray[np.int32]:
    return np.frombuffer(data, np.int32).reshape(-1, COLUMNS)


def texts_to_embed(rows: bytes, text: str) -> list[str]:
    texts, headings = [], ""
    for row in as_rows(rows).tolist():
        piece = text[row[TEXT_START] : row[TEXT_END]]
        if row[START_LINE]:
            piece = sentence(piece) if row[TRAITS] & CLAIM else piece
            texts.append(f"{headings}: {piece}" if headings else piece)
        else:
            headings = piece.replace("\n", ", ")
    return texts


def _runs(passages: list[Passage]) -> Iterator[list[Passage]]:
    run: list[Passage] = []
    size = 0
    for passage in passages:
        run.append(passage)
        size += len(passage.text)
        # The text itself picks the cut, so an edit near the top of a note leaves the blocks below as they were.
        chosen = size >= _SOFT_SIZE and zlib.crc32(passage.text.encode()) % 4 == 0
        if chosen or size >= _HARD_SIZE or len(run) == MAX_PASSAGES:
            yield run
            run, size = [], 0
    if run:
        yield run


def _draft(run: list[Passage], label: str, note: Note, undated: date, claims: Mapping[int, Claim]) -> Draft:
    tags, fallback, of_note = note.tags, note.day or undated, SUPERSEDED if note.superseded else 0
    rows = array("i")
    texts: list[str] = []
    codes: list[bytes] = []
    words: list[str] = []
    label_words: dict[str, None] = {}
    days = [(passage.day or fallback).toordinal() for passage in run]
    offset, headings = 0, None

    def add(text: str, coded: bytes, start: int, end: int, day: int, traits: int) -> None:
        nonlocal offset
        rows.extend((start, end, day, offset, offset + len(text), len(coded) // 4, traits))
        texts.append(text)
        codes.append(coded)
        offset += len(text)

    body = [passage for passage in run if passage not in note.properties]
    voices = [passage.speaker for passage in body] if run[0].speaker else speakers([passage.text for passage in body])
    for n, (passage, day) in enumerate(zip(run, days, strict=True)):
        if passage.headings != headings:
            headings = passage.headings
            named = " ".join((label, *headings))
            found, coded = _with_hidden(named, *analyse(named))
            label_words |= dict.fromkeys(found.split())
            add("\n".join(headings), coded, 0, 0, 0, 0)
        if claim := claims.get(passage.start_line):
            said = sentence(passage.text)
            found, coded = analyse(said)
            traits = of_note | traits_of(said, found) | claim_traits(claim)
        else:
            said = passage.text
            found, coded = analyse(said)
            traits = of_note | (traits_of(said, found) | (SPOKEN if voices[n] else 0) if n < len(body) else PROPERTIES)
        found, coded = _with_hidden(said, found, coded)
        if passage.clock:
            traits |= (1 + 60 * passage.clock.hour + passage.clock.minute) << CLOCK_SHIFT
        add(passage.text, coded, passage.start_line, passage.end_line, day, traits)
        words.append(found)
    words += map(speaker_term, dict.fromkeys(filter(None, voices)))
    packed, coded = rows.tobytes(), b"".join(codes)
    text_digest = _digest("\0".join(texts).encode())
    digest = _digest(text_digest + packed + coded + " ".join(tags).encode())
    text = "".join(texts)
    return Draft(
        packed,
        coded,
        text,
        " ".join(words),
        " ".join(label_words),
        tags,
        min(days),
        max(days),
        len(run),
        max(passage.end_line for passage in run),
        bool(traits & ECHO) or all(is_echo(passage.text) for passage in run),
        digest,
        text_digest,
    )


def _with_hidden(text: str, found: str, coded: bytes) -> tuple[str, bytes]:
    """They come last, so that a phrase's terms stay side by side."""
    more, codes = hidden_terms(text)
    return (f"{found} {more}", coded + codes) if more else (found, coded)


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]
