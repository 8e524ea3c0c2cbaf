"""A note of basic-memory's, as one of the digest: its observations become claims, and its relations typed links."""

import contextlib
import io
import re
from collections.abc import Mapping
from pathlib import Path

from remefs.capture.imports.copies import ImportedFile
from remefs.errors import Unreadable
from remefs.layout import WIKI
from remefs.memory.cards import slug
from remefs.notes.credentials.hiding import hide
from remefs.notes.encoding import decode
from remefs.notes.header import MAX_HEADER, read_header
from remefs.notes.note import is_markdown
from remefs.notes.passages import prose_lines
from remefs.patterns import regex

_OBSERVATION = regex(r"(\s*[-*+]\s)\[([^\[\]()]{2,60})\]\s+(\S.*)")
_RELATION = regex(r'(\s*[-*+]\s)(\w{1,40}|"[^":]{1,40}")\s(\[\[[^\[\]]+\]\].*)')
_LINK = regex(r"\[\[([^\[\]|#]{1,500})\]\]")
_FOLDER = f"{WIKI}/imported"


def titles_of(files: Mapping[str, Path]) -> dict[str, str]:
    """basic-memory links to a note by its title or its permalink. For each, the path of that note's copy."""
    titles: dict[str, str] = {}
    for name, file in files.items():
        if is_markdown(name) and not set(name) & set("[]|#"):
            with contextlib.suppress(OSError, Unreadable), file.open("rb") as data:
                if (header := read_header(decode(data.read(MAX_HEADER)).split("\n"))).values("permalink"):
                    for title in header.values("title", "permalink"):
                        titles.setdefault(slug(title), f"{_FOLDER}/{name}")
    return titles


def as_lasting_note(name: str, text: str, titles: Mapping[str, str]) -> ImportedFile | None:
    """None if it is not one. The pages of a web site have a permalink too, and a layout or no type."""
    lines = text.split("\n")
    header = read_header(lines)
    if not header.values("permalink") or header.values("type") == ["conversation"]:
        return None
    is_one = bool(header.values("type")) and not header.values("layout")
    for number, line, prose in prose_lines(lines.copy(), header.lines):
        if prose and (found := _OBSERVATION.fullmatch(line)):
            tag = "-".join(re.findall(r"\w+", found[2].lower()))
            lines[number - 1], is_one = f"{found[1]}{found[3].rstrip()}{f' #{tag}' if tag else ''}", True
        elif prose and (found := _RELATION.fullmatch(line)):
            lines[number - 1] = found[1] + found[2].strip('"') + f":: {found[3]}"
        if prose:
            lines[number - 1] = _LINK.sub(lambda link: _by_path(link, titles), lines[number - 1])
    data = hide.text("\n".join(lines)).encode(errors="replace")
    return ImportedFile(f"{_FOLDER}/{name}", io.BytesIO(data)) if is_one else None


def _by_path(link: re.Match[str], titles: Mapping[str, str]) -> str:
    path = titles.get(slug(link[1]))
    return f"[[{path}|{link[1]}]]" if path and Path(path).stem != link[1] else link[0]
