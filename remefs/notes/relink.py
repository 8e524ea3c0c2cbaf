"""Change the targets of a note's links, and no other byte of it."""

from collections.abc import Callable
from urllib.parse import quote

from remefs.errors import Unreadable
from remefs.notes.encoding import decode
from remefs.notes.links import Link, find_links
from remefs.notes.passages import prose_lines

_CODECS = ("utf-8", "utf-16-le", "utf-16-be", "gb18030", "cp1252")


def relink(data: bytes, retarget: Callable[[Link], str | None]) -> bytes:
    """`retarget` gives a link's new target, or None to leave it. Raises `Unreadable` if that cannot be written."""
    codec = _codec(data)
    lines = data.decode(codec).split("\n")
    for number, line, prose in prose_lines(lines):
        links = find_links(line, number) if prose else ()
        for link in sorted(links, key=lambda link: link.span, reverse=True):
            if (target := retarget(link)) is not None:
                if link.markdown:
                    target = "".join(quote(c) if c in " %()#<>" else c for c in target)
                line = lines[number - 1] = line[: link.span[0]] + target + line[link.span[1] :]
    try:
        return "\n".join(lines).encode(codec)
    except UnicodeEncodeError:
        raise Unreadable(f"its encoding, {codec}, cannot hold the new name") from None


def _codec(data: bytes) -> str:
    text = decode(data)
    for codec in _CODECS:
        try:
            raw = data.decode(codec)
        except UnicodeDecodeError:
            continue
        if "\0" not in raw and decode(raw.encode()) == text and raw.encode(codec) == data:
            return codec
    raise Unreadable("it mixes encodings")
