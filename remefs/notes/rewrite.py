"""Save an edited text over a file's bytes, so that what was not edited keeps them."""

import codecs
import contextlib
import difflib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from remefs.errors import Unreadable
from remefs.notes.encoding import Run, decode, runs_of
from remefs.notes.merge import shared_start

_UNSEEN = dict.fromkeys(map(ord, "\ufeff\0"))
_MOST_COMPARED = 50


class _Line(NamedTuple):
    text: str
    """As `decode` shows it, without its end."""
    runs: tuple[Run, ...]
    end: Run
    """Empty on the last line."""

    @property
    def codec(self) -> str:
        return self.runs[0].codec if self.runs else self.end.codec


def rewrite(data: bytes, text: str, *, utf8_if_needed: bool = True) -> bytes:
    """`text` is an edit of `decode(data)`. New words take the encoding and the line end of their surroundings.

    A line whose encoding cannot hold them becomes UTF-8, if that is allowed. Raises `Unreadable` if it cannot.
    """
    if decode(data).encode() == data:  # Nearly every file, and a long one is not taken apart for nothing.
        return text.encode(errors="surrogateescape")
    mark, old = _lines(data)
    new = text.split("\n")
    pairs = list(zip(new, _origins([line.text for line in old], new), strict=True))
    codec, newline = old[0].codec, next((line.end for line in old if line.end.data), None)
    newline = newline or Run("\n".encode(codec), codec)
    is_wide = codec.startswith(("utf-16", "utf-32"))

    def saved(forced: str | None) -> bytes:
        parts, end = [mark], newline
        for n, (words, origin) in enumerate(pairs, 1):
            line = old[origin] if origin is not None else _Line("", (), Run(b"", end.codec if is_wide else codec))
            end = line.end if line.end.data else _in_step(end, line)
            if origin is not None and words == line.text:
                parts += [run.data for run in line.runs]
            else:
                parts.append(_edited(line, words, forced, utf8_if_needed))
            parts.append(end.data if n < len(pairs) else b"")
        return b"".join(parts)

    first = saved(None)
    if _reads_as(first, text):
        return first
    if is_wide:  # UTF-8 that was appended to UTF-16 can be read only at the very end, and with a line end.
        return mark + text.replace("\n", newline.data.decode(newline.codec)).encode(codec, "replace")
    # An encoding is guessed from the bytes, and a short text in the old one may now be taken for another.
    with contextlib.suppress(Unreadable):
        if utf8_if_needed and _reads_as(second := saved("utf-8"), text):
            return second
    return first


def _in_step(end: Run, line: _Line) -> Run:
    """The line end before, for a line that has none."""
    codec = line.runs[-1].codec if line.runs else line.codec
    return Run(end.data.decode(end.codec).encode(codec), codec)


def _reads_as(data: bytes, text: str) -> bool:
    try:
        return decode(data) == text.translate(_UNSEEN).replace("\r\n", "\n").replace("\r", " ")
    except Unreadable:
        return False


def _lines(data: bytes) -> tuple[bytes, list[_Line]]:
    """The byte order mark, and the lines."""
    runs = runs_of(data)
    codec = runs[0].codec
    mark = "\ufeff".encode(codec, "ignore")
    mark = mark if runs[0].data.startswith(mark) else b""
    runs[0] = Run(runs[0].data[len(mark) :], codec)
    separator = "\n" if any("\n" in run.data.decode(run.codec, "replace") for run in runs) else "\r"
    lines, begun = [], list[Run]()
    for run in runs:
        ending, carriage_return = separator.encode(run.codec), "\r".encode(run.codec)
        *ended, rest = _split(run.data, ending)
        for piece in ended:
            begun += [Run(piece, run.codec)] if piece else []
            end = ending
            if begun and begun[-1].data.endswith(carriage_return) and separator == "\n":
                begun[-1], end = Run(begun[-1].data[: -len(ending)], begun[-1].codec), carriage_return + ending
            lines.append(_line(begun, Run(end, run.codec)))
            begun = []
        begun += [Run(rest, run.codec)] if rest else []
    return mark, [*lines, _line(begun, Run(b"", runs[-1].codec))]


def _split(data: bytes, ending: bytes) -> list[bytes]:
    """In UTF-16 and UTF-32, the same bytes can also lie across two characters."""
    pieces, start, at = [], 0, data.find(ending)
    while at >= 0:
        if not at % len(ending):
            pieces.append(data[start:at])
            start = at + len(ending)
        at = data.find(ending, max(start, at + 1))
    return [*pieces, data[start:]]


def _line(runs: list[Run], end: Run) -> _Line:
    text = "".join(run.data.decode(run.codec, "replace") for run in runs).translate(_UNSEEN)
    if end.data.decode(end.codec) == "\n":
        text = text.removesuffix("\r")
    return _Line(_shown(text), tuple(runs), end)


def _shown(text: str) -> str:
    return text.translate(_UNSEEN).replace("\r", " ")


def _origins(old: list[str], new: list[str]) -> list[int | None]:
    """For each new line, the old one that it is, or is an edit of."""
    origins: list[int | None] = [None] * len(new)
    changes = []
    for same, before, after in _compare(old, new):
        if same:
            origins[after.start : after.stop] = before
        else:
            changes.append((before, after))
    left: dict[str, list[int]] = {}
    for n in reversed([n for before, _ in changes for n in before]):
        left.setdefault(old[n], []).append(n)
    for n in (n for _, after in changes for n in after if left.get(new[n])):
        origins[n] = left[new[n]].pop()
    moved = set(origins)
    for before, after in changes:
        gone, come = [n for n in before if n not in moved], [n for n in after if origins[n] is None]
        for place, n in enumerate(come if gone else ()):
            origins[n] = gone[min(place, len(gone) - 1)]
            if len(gone) <= _MOST_COMPARED and len(gone) * len(come) > 1:
                likeness = {m: difflib.SequenceMatcher(None, old[m], new[n]).quick_ratio() for m in gone}
                origins[n] = max(likeness, key=likeness.__getitem__)
    return origins


def _compare(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[bool, range, range]]:
    """Stretches of both, and whether they are the same. The ends are matched first, which is quick for long texts."""
    head = shared_start(old, new)
    tail = shared_start(old[head:][::-1], new[head:][::-1])
    yield True, range(head), range(head)
    matcher = difflib.SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
    for kind, a, b, c, d in matcher.get_opcodes():
        yield kind == "equal", range(head + a, head + b), range(head + c, head + d)
    yield True, range(len(old) - tail, len(old)), range(len(new) - tail, len(new))


def _edited(line: _Line, words: str, forced: str | None, utf8_if_needed: bool) -> bytes:
    codec = forced or line.codec
    try:
        if b"".join(run.data for run in line.runs) == line.text.encode(line.codec, "replace"):
            return words.encode(codec, "surrogateescape")
        return _spliced(line, words, codec)
    except UnicodeEncodeError:
        if not utf8_if_needed or ("\ufffd" in line.text and "\ufffd" in words):
            raise Unreadable(f"its encoding, {codec}, cannot hold the new words") from None
        return words.encode(errors="replace")


def _spliced(line: _Line, words: str, codec: str) -> bytes:
    """For a line that does not come back from its text: each character that stays keeps its bytes."""
    characters = [character for run in line.runs for character in _characters(run)]
    parts = []
    for same, before, after in _compare(line.text, words):
        if same:
            parts += characters[before.start : before.stop]
        else:
            parts.append(words[after.start : after.stop].encode(codec, "surrogateescape"))
    return b"".join(parts)


def _characters(run: Run) -> list[bytes]:
    """The bytes of each character that is shown. Those that show as nothing go with the next."""
    decoder, found, start = codecs.getincrementaldecoder(run.codec)("replace"), list[bytes](), 0
    for end in range(1, len(run.data) + 1):
        if text := _shown(decoder.decode(run.data[end - 1 : end], end == len(run.data))):
            stop = end - len(decoder.getstate()[0])
            # A broken character shows only once the next has begun, so several may come at once.
            last = text[-1].encode(run.codec, "replace") if len(text) > 1 else b""
            cut = stop - len(last) if run.data[start:stop].endswith(last) else stop
            rest = [*[b""] * (len(text) - 2), run.data[cut:stop]] if len(text) > 1 else []
            found += [run.data[start:cut], *rest]
            start = stop
    return found
