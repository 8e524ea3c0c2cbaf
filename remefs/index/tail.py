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
from remefs.index.names import name_codes
from remefs.index.transcript_pictures import TranscriptPictures
from remefs.layout import SOURCES
from remefs.notes.bookmarks import fingerprint
from remefs.notes.dates import find_date
from remefs.notes.encoding import clean
from remefs.notes.note import Note, stem
from remefs.notes.passages import Passage
from remefs.transcripts.records import NOT_A_CHAT, as_passages, bad_lines, is_transcript, lines_of_file, unread_time
from remefs.vault.folder import signature

_PASSAGES_AT_ONCE, _BYTES_AT_ONCE = 2000, 8 << 20


@dataclass(frozen=True)
class Bookmark:
    """The last block, which is the only one that an append can change, and the line from which to go on."""

    talk: bool
    offset: int = 0
    line: int = 1
    held: list[tuple[int, int]] = field(default_factory=list)
    """The offset and number of each line above that is in the last block. What lies between is not read again."""
    skip: int = 0
    """Passages of the block's first line that are in the block before."""
    position: int = 0
    bad: list[int] = field(default_factory=list)
    """The first bad line above, and how many there are."""
    size: int = 0
    print: str = ""
    signature: str = ""
    finished: bool = False
    unread: bool = False
    """A picture above had yet to be read, so the file is read from the top once it has been."""
    odd_time: str | None = None
    """The problem with the first time above that is no date."""


@dataclass
class Held:
    """What a bookmark's held lines gave, so that they need not be parsed again at each append."""

    bookmark: Bookmark | None = None
    passages: list[Passage] = field(default_factory=list)
    said: dict[int, int] = field(default_factory=dict)

    def keep(self, bookmark: Bookmark, passages: list[Passage], said: dict[int, int]) -> None:
        lines = {line for _, line in bookmark.held}
        self.passages = [passage for passage in passages if passage.start_line in lines]
        self.bookmark, self.said = bookmark, {key: line for key, line in said.items() if line in lines}


def read_instalment(
    path: str,
    file: IO[bytes],
    status: os.stat_result,
    saved: str | None,
    first_said: Callable[[int], int | None],
    undated: date,
    zone: tzinfo | None,
    pictures: TranscriptPictures,
    held: Held,
) -> Entry | None:
    """None if nothing has changed. `first_said` gives the line on which a message's key was first seen."""
    mark = Bookmark(**json.loads(saved)) if saved else None
    mark = None if mark and mark.unread and not pictures.are_awaited() else mark
    same = mark is not None and mark.signature == signature(status)
    if mark and same and mark.finished:
        return None
    if not mark or not (same or _has_only_grown(file, mark, status.st_size)):
        mark = Bookmark(is_transcript(lines_of_file(file)))
    known = held if held.bookmark == mark else Held()
    passages, said = known.passages.copy(), known.said.copy()
    offsets, bad, finished = {line: offset for offset, line in mark.held}, [], True
    offset, number, odd_time = mark.offset, mark.line, mark.odd_time
    for line in lines_of_file(file, mark.offset, mark.line, () if known is held else mark.held):
        if line.number > mark.line:
            offset, number = line.offset, line.number
            if len(passages) >= mark.skip + _PASSAGES_AT_ONCE or offset > mark.offset + _BYTES_AT_ONCE:
                finished = False
                break
        if line.bad and line.number >= mark.line:
            bad.append(line.number)
        offsets[line.number] = line.offset
        for message in line.messages(zone) if mark.talk else ():
            key = int.from_bytes(hashlib.sha256(message.key.encode()).digest()[:7])
            if not message.key or said.setdefault(key, (mark.offset and first_said(key)) or line.number) == line.number:
                passages += as_passages(message)
                odd_time = odd_time or unread_time([message])
        for picture, found in pictures.on(line) if mark.talk else ():
            key = int.from_bytes(hashlib.sha256(picture).digest()[:7])
            if said.setdefault(key, (mark.offset and first_said(key)) or line.number) == line.number:
                passages += found
        passages += () if mark.talk or line.half_written else line.passages()
    if mark.position and len(passages) <= mark.skip:  # The last block's lines were edited.
        return read_instalment(path, file, status, None, first_said, undated, zone, pictures, held)
    name = clean(path)
    note = Note(passages[mark.skip :] or [Passage(stem(name), 1, 1)], (stem(name),), day=find_date(name))
    drafts = draft_blocks(note, undated)
    closed, last = passages[: -drafts[-1].passages], passages[-drafts[-1].passages :]
    following = replace(
        mark,
        offset=offset,
        line=number,
        held=sorted({(offsets[p.start_line], p.start_line) for p in last if p.start_line < number}),
        skip=sum(p.start_line == last[0].start_line for p in closed),
        position=mark.position + len(drafts) - 1,
        bad=_tally(mark.bad, [n for n in bad if n < number]),
        size=status.st_size,
        print=fingerprint(file, status.st_size),
        signature=signature(status),
        finished=finished,
        unread=mark.unread or pictures.unread,
        odd_time=odd_time,
    )
    bookmark = json.dumps(asdict(following))
    held.keep(Bookmark(**json.loads(bookmark)), passages, said)
    every = _tally(mark.bad, bad)
    empty = "a transcript with no messages in it" if mark.talk and finished and not passages else None
    unknown = NOT_A_CHAT if not mark.talk and path.partition("/")[0] in SOURCES else None
    return Entry(
        signature(status) if finished and not following.unread else "",
        b"growing",
        drafts,
        problem=bad_lines(every[:1], every[1], mark.talk) if every else odd_time or empty or unknown,
        names=name_codes(note.names),
        first_position=mark.position,
        bookmark=bookmark,
        said=said,
        finished=finished,
    )


def _has_only_grown(file: IO[bytes], mark: Bookmark, size: int) -> bool:
    if size <= mark.size or fingerprint(file, mark.size) != mark.print:
        return False
    # What is appended to a whole record that had no line end spoils that record.
    file.seek(max(0, mark.size - 1))
    return not (file.read(1) == b"}" and file.read(1) not in b"\r\n,]}")


def _tally(earlier: list[int], lines: list[int]) -> list[int]:
    return [earlier[0], earlier[1] + len(lines)] if earlier else [lines[0], len(lines)] if lines else []
