"""Read a long JSON Lines file in instalments, each from where the last left off."""

import hashlib
import json
import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from datetime import date, tzinfo
from typing import IO

from remefs.index.blocks import draft_blocks
from remefs.index.catalog import Entry
from remefs.notes.bookmarks import fingerprint
from remefs.notes.dates import find_date
from remefs.notes.encoding import clean
from remefs.notes.note import Note, stem
from remefs.notes.passages import Passage
from remefs.notes.records import bad_lines, is_transcript, lines_of_file
from remefs.notes.transcripts import as_passages
from remefs.vault.folder import signature

_PASSAGES_AT_ONCE = 2000


@dataclass(frozen=True)
class Bookmark:
    """The start of the last block, which is the only one that an append can change."""

    talk: bool
    offset: int = 0
    line: int = 1
    skip: int = 0
    """Passages of that line that are in the block before."""
    position: int = 0
    bad: list[int] = field(default_factory=list)
    """The first bad line above, and how many there are."""
    size: int = 0
    print: str = ""
    signature: str = ""
    finished: bool = False


def read_instalment(
    path: str,
    file: IO[bytes],
    saved: str | None,
    first_said: Callable[[int], int | None],
    undated: date,
    zone: tzinfo | None,
) -> Entry | None:
    """None if nothing has changed. `first_said` gives the line on which a message's key was first seen."""
    status = os.fstat(file.fileno())
    mark = Bookmark(**json.loads(saved)) if saved else None
    same = mark is not None and mark.signature == signature(status)
    if mark and same and mark.finished:
        return None
    if not mark or not (same or (status.st_size > mark.size and fingerprint(file, mark.size) == mark.print)):
        mark = Bookmark(is_transcript(lines_of_file(file)))
    passages: list[Passage] = []
    offsets, said, bad, finished = {mark.line: mark.offset}, dict[int, int](), [], True
    for line in lines_of_file(file, mark.offset, mark.line):
        if len(passages) >= mark.skip + _PASSAGES_AT_ONCE:
            finished = False
            break
        bad += [line.number] * line.bad
        before = len(passages)
        for message in line.messages(zone) if mark.talk else ():
            key = int.from_bytes(hashlib.sha256(message.key.encode()).digest()[:7])
            if not message.key or said.setdefault(key, (mark.offset and first_said(key)) or line.number) == line.number:
                passages += as_passages(message)
        passages += () if mark.talk else line.passages()
        if len(passages) > before:
            offsets[line.number] = line.offset
    name = clean(path)
    note = Note(passages[mark.skip :] or [Passage(stem(name), 1, 1)], (stem(name),), day=find_date(name))
    drafts = draft_blocks(note, undated)
    last = note.passages[-drafts[-1].passages]
    above = [number for number in bad if number < last.start_line]
    following = replace(
        mark,
        offset=offsets.get(last.start_line, 0),
        line=last.start_line,
        skip=sum(p.start_line == last.start_line for p in passages[: len(passages) - drafts[-1].passages])
        if passages
        else 0,
        position=mark.position + len(drafts) - 1,
        bad=_tally(mark.bad, above),
        size=status.st_size,
        print=fingerprint(file, status.st_size),
        signature=signature(status),
        finished=finished,
    )
    every = _tally(mark.bad, bad)
    problem = (
        bad_lines(every[:1], every[1], mark.talk)
        if every
        else None
        if passages
        else "a transcript with no messages in it"
    )
    more = {
        "first_position": mark.position,
        "bookmark": json.dumps(asdict(following)),
        "said": said,
        "finished": finished,
    }
    return Entry(signature(status) if finished else "", b"growing", drafts, problem=problem, **more)  # type: ignore[arg-type]


def _tally(earlier: list[int], lines: list[int]) -> list[int]:
    return [earlier[0], earlier[1] + len(lines)] if earlier else [lines[0], len(lines)] if lines else []
