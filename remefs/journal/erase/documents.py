"""Cut a phrase out of the documents that are made of separate parts: mailboxes, subtitles and notebooks."""

import contextlib
import itertools
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator

from remefs.errors import Unreadable
from remefs.journal.erase.erasure import Erasure
from remefs.journal.erase.lines import in_strings
from remefs.journal.erase.spans import ByteSpan, Spans, between, united
from remefs.journal.erase.text import lines_of
from remefs.notes.documents.convert import convert
from remefs.patterns import regex

_ONE_STRING = regex(r'\s*"((?:[^"\\]|\\.)*+)",?\s*')


def converted(kind: str, data: bytes) -> str:
    """Empty if it cannot be read."""
    with tempfile.TemporaryFile() as file, contextlib.suppress(Unreadable):
        file.write(data)
        file.flush()
        return convert(kind, file)
    return ""


def parts_holding(erasure: Erasure, kind: str, data: bytes) -> Spans:
    """The caller checks that what is left is free of the phrase."""
    with contextlib.suppress(Unreadable):
        return united(PARTS[kind](erasure, data))
    return ()


def _mails(erasure: Erasure, data: bytes) -> Iterator[ByteSpan]:
    from remefs.notes.documents.mail import mail_starts  # The readers are slow to import.

    others = []
    for start, end in itertools.pairwise([*mail_starts(data), len(data)]):
        mail = data[start:end]
        if erasure.lines_holding(mail.decode(errors="replace").split("\n")) or erasure.holds(_without_files(mail)):
            yield ByteSpan(start, end)
        else:
            others.append(ByteSpan(start, end))
    yield from _by_their_files(erasure, data, others)


def _without_files(mail: bytes) -> str:
    from remefs.notes.documents.mail import read_mail

    with contextlib.suppress(Exception):  # Python's parser has errors of every kind for a broken message.
        return "\n".join(read_mail(mail, lambda name, data: ()))
    return ""


def _by_their_files(erasure: Erasure, data: bytes, mails: list[ByteSpan]) -> Iterator[ByteSpan]:
    """Attachments are only read in a process of their own, so many mails are asked at once."""
    if not (mails and erasure.holds(converted("mbox", b"".join(data[mail.start : mail.end] for mail in mails)))):
        return
    if not (half := len(mails) // 2):
        yield from mails
        return
    yield from _by_their_files(erasure, data, mails[:half])
    yield from _by_their_files(erasure, data, mails[half:])


def _subtitle_lines(erasure: Erasure, data: bytes) -> Iterator[ByteSpan]:
    from remefs.notes.documents.subtitles import words_of_line

    lines = lines_of(data)
    written = [line.text for line in lines]
    for n in erasure.lines_holding(written) | erasure.lines_holding(list(map(words_of_line, written))):
        # In WebVTT an empty line would end the cue, and hide its other lines.
        yield ByteSpan(lines[n].start, lines[n].end)


def _notebook_strings(erasure: Erasure, data: bytes) -> Iterator[ByteSpan]:
    lines = lines_of(data)
    bare = [found[1] if (found := _ONE_STRING.fullmatch(line.text)) else None for line in lines]
    wrapped = erasure.lines_holding([text or "" for text in bare])
    for n in wrapped | erasure.lines_holding([line.text for line in lines]):
        line = lines[n]
        left = in_strings(line.text, lambda text: "" if erasure.holds(text) else text)
        left = in_strings(left, lambda _: "") if n in wrapped else left
        yield from (span.shifted(line.start) for span in between(line.body, left.encode(line.codec, "replace")))


PARTS: dict[str, Callable[[Erasure, bytes], Iterator[ByteSpan]]] = {
    "mbox": _mails,
    **dict.fromkeys(("srt", "vtt", "ass"), _subtitle_lines),
    "ipynb": _notebook_strings,
}


def same_parts(cuts: list[tuple[bytes, Spans]], changed: bytes) -> Spans | None:
    """The cuts of earlier versions, placed in a changed one. None unless each part is there just as often as before."""
    parts = Counter[tuple[bytes, bytes]]()
    for data, spans in cuts:
        parts |= Counter((data[start:end], text) for start, end, text in spans)
    if any(changed.count(part) != count for (part, _), count in parts.items()):
        return None
    return united(ByteSpan(*at.span(), text) for part, text in parts for at in re.finditer(re.escape(part), changed))
