"""Rich Text Format. striprtf reads it, once what that would drop or garble has been written another way."""

import re
from collections.abc import Iterator
from itertools import groupby

from remefs.errors import Unreadable
from remefs.notes.documents.markdown import paragraph, table
from remefs.notes.encoding import decode
from remefs.patterns import regex

_CELL = "\x1f"
_BINARY = regex(r"\\bin(\d+) ?")
_BYTE_AND_NEXT = regex(r"(\\'[89a-fA-F][0-9a-fA-F])[\r\n]*(?:([@-\[\]-z|~])|\\([\\{}]))?")
_ASIDE = regex(r"\\[\\{}]|\{\s*(?:\\\*)?\\(footnote|shptxt|annotation|(?:header|footer)[lrf]?)\b|[{}]")
_REWRITTEN = {"cell": _CELL, "nestcell": " ", "deleted": r"\*", "v": r"\*", "fldinst": r"\*"}
_WORD = regex(rf"\\\\|\\({'|'.join(_REWRITTEN)})(?![a-z0-9]) ?")


def read_rtf(data: bytes) -> Iterator[str]:
    from striprtf.striprtf import rtf_to_text

    if not (data := data.removeprefix(b"\xef\xbb\xbf").lstrip()).startswith(b"{\\rtf"):
        data = decode(data).lstrip().encode()
    if not data.startswith(b"{\\rtf"):
        raise Unreadable("not a valid RTF file (it does not start with {\\rtf)")
    source = _asides_last(_escaped(_without_binary(data.decode("latin-1"))))
    source = _WORD.sub(lambda word: _REWRITTEN.get(word[1], word[0]), source)
    page = re.search(r"\\ansicpg(9\d\d|874|125\d)\b", source)
    text = rtf_to_text(source, f"cp{page[1]}" if page else "cp1252", "replace")  # type: ignore[no-untyped-call]
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\xad", "").replace("\0", "")
    for in_table, lines in groupby(re.split(r"[\r\n]", text), lambda line: _CELL in line):
        rows = [line.rstrip(" ").removesuffix(_CELL).split(_CELL) for line in lines]
        # Rows of several lengths have merged cells, and their labels would be a guess.
        is_grid = in_table and len(rows) > 1 and len(set(map(len, rows))) == 1
        yield from table(rows) if is_grid else (paragraph("; ".join(filter(str.strip, row))) for row in rows)


def _without_binary(source: str) -> str:
    parts, at = [], 0
    while found := _BINARY.search(source, at):
        parts.append(source[at : found.start()])
        at = found.end() + int(found[1])
    return " ".join((*parts, source[at:]))


def _escaped(source: str) -> str:
    """Both bytes of a character as escapes, side by side. Programs leave either bare, or break the line between."""
    try:
        source = source.encode("latin-1").decode()
    except UnicodeDecodeError:
        source = re.sub(r"[\x80-\xff]", lambda byte: f"\\'{ord(byte[0]):02x}", source)
    if re.search(r"\\ansicpg9(?:32|36|50)", source):  # These scripts have no spaces, so it is padding.
        source = re.sub(r"(?<=\\'[89a-f][0-9a-f])[ \t]+\r?\n(?=\\')", "", source)
    return _BYTE_AND_NEXT.sub(lambda m: m[1] + (f"\\'{ord(bare):02x}" if (bare := m[2] or m[3]) else ""), source)


def _asides_last(source: str) -> str:
    """Notes, comments, text boxes, headers and footers, as paragraphs at the end."""
    asides, opened = [], list[int]()
    for mark in _ASIDE.finditer(source):
        if mark[0][0] == "{":
            opened.append(mark.end() if mark[1] else 0)
        elif mark[0] == "}" and opened:
            if start := opened.pop():
                asides.append(f"\\par{{{source[start : mark.end()]}")
            if not opened:
                return source[: mark.start()] + "".join(dict.fromkeys(asides)) + "}"
    return source
