"""Save an edited text over a file's bytes, so that what was not edited keeps them."""

import codecs
import difflib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from remefs.errors import Unreadable
from remefs.notes.encoding import codec_of, decode, is_plain_utf8
from remefs.notes.merge import shared_start

_UNSEEN = dict.fromkeys(map(ord, "\ufeff\0"))
_MOST_COMPARED = 50


class _Line(NamedTuple):
    text: str
    """As `decode` shows it, without its end."""
    data: bytes
    end: bytes
    """Empty on the last line."""


def rewrite(data: bytes, text: str, *, utf8_if_needed: bool = True) -> bytes:
    """`text` is an edit of `decode(data)`. New words take the file's encoding, and the line end of their surroundings.

    A file whose encoding cannot hold them becomes UTF-8, if that is allowed. Raises `Unreadable` if it cannot.
    """
    if decode(data).encode() == data:  # Nearly every file, and a long one is not taken apart for nothing.
        return text.encode(errors="surrogateescape")
    codec = codec_of(data)
    try:
        saved = _saved(data, codec, text)
    except UnicodeEncodeError:
        saved = None
    # An encoding is guessed from the bytes, and a short text in the old one may now be taken for another.
    if saved is not None and (codec == "utf-8" or _reads_as(saved, text)):
        return saved
    if codec.startswith(("utf-16", "utf-32")):  # Stray bytes would put all that follows them out of step.
        return _saved(data.decode(codec, "replace").encode(codec), codec, text)
    if utf8_if_needed and "\ufffd" not in text and _has_one_encoding(data):
        return _saved(data.decode(codec, "replace").encode(), "utf-8", text)
    if saved is None:
        raise Unreadable(f"its encoding, {codec}, cannot hold the new words")
    return saved


def _saved(data: bytes, codec: str, text: str) -> bytes:
    mark, old = _lines(data, codec)
    new = text.split("\n")
    parts, end = [mark], next((line.end for line in old if line.end), "\n".encode(codec))
    for n, (words, origin) in enumerate(zip(new, _origins([line.text for line in old], new), strict=True), 1):
        line = _Line("", b"", b"") if origin is None else old[origin]
        end = line.end or end
        parts += [line.data if words == line.text else _edited(line, words, codec), end if n < len(new) else b""]
    return b"".join(parts)


def _has_one_encoding(data: bytes) -> bool:
    """To convert a file would garble for good a line of UTF-8 that another program has added to it."""
    lines = (line for line in data.split(b"\n") if not line.isascii())
    return not any(map(is_plain_utf8, lines))


def _reads_as(data: bytes, text: str) -> bool:
    try:
        return decode(data) == text.translate(_UNSEEN).replace("\r\n", "\n").replace("\r", " ")
    except Unreadable:
        return False


def _lines(data: bytes, codec: str) -> tuple[bytes, list[_Line]]:
    """The byte order mark, and the lines."""
    mark = "\ufeff".encode(codec, "ignore")
    mark = mark if data.startswith(mark) else b""
    carriage_return = "\r".encode(codec)
    ending = "\n".encode(codec) if "\n" in data.decode(codec, "replace") else carriage_return
    *ended, last = _split(data[len(mark) :], ending)
    lines = []
    for piece in ended:
        body = piece.removesuffix(carriage_return)
        lines.append(_line(body, piece[len(body) :] + ending, codec))
    return mark, [*lines, _line(last, b"", codec)]


def _split(data: bytes, ending: bytes) -> list[bytes]:
    """In UTF-16 and UTF-32, the same bytes can also lie across two characters."""
    pieces, start, at = [], 0, data.find(ending)
    while at >= 0:
        if not at % len(ending):
            pieces.append(data[start:at])
            start = at + len(ending)
        at = data.find(ending, max(start, at + 1))
    return [*pieces, data[start:]]


def _line(data: bytes, end: bytes, codec: str) -> _Line:
    text = data.decode(codec, "replace").translate(_UNSEEN)
    if end == "\n".encode(codec):
        text = text.removesuffix("\r")
    return _Line(_shown(text), data, end)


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


def _edited(line: _Line, words: str, codec: str) -> bytes:
    if line.data == line.text.encode(codec, "replace"):
        return words.encode(codec, "surrogateescape")
    return _spliced(line, words, codec)


def _spliced(line: _Line, words: str, codec: str) -> bytes:
    """For a line that does not come back from its text: each character that stays keeps its bytes."""
    characters = _characters(line.data, codec)
    parts = []
    for same, before, after in _compare(line.text, words):
        if same:
            parts += characters[before.start : before.stop]
        else:
            parts.append(words[after.start : after.stop].encode(codec, "surrogateescape"))
    return b"".join(parts)


def _characters(data: bytes, codec: str) -> list[bytes]:
    """The bytes of each character that is shown. Those that show as nothing go with the next."""
    decoder, found, start = codecs.getincrementaldecoder(codec)("replace"), list[bytes](), 0
    for end in range(1, len(data) + 1):
        if text := _shown(decoder.decode(data[end - 1 : end], end == len(data))):
            stop = end - len(decoder.getstate()[0])
            # A broken character shows only once the next has begun, so several may come at once.
            last = text[-1].encode(codec, "replace") if len(text) > 1 else b""
            cut = stop - len(last) if data[start:stop].endswith(last) else stop
            rest = [*[b""] * (len(text) - 2), data[cut:stop]] if len(text) > 1 else []
            found += [data[start:cut], *rest]
            start = stop
    return found
