"""Everything that can be read from one file."""

import posixpath
import re
from dataclasses import dataclass
from datetime import date

from remefs.notes.dates import find_date, parse_date
from remefs.notes.encoding import clean, decode
from remefs.notes.header import Header, read_header
from remefs.notes.links import Link, find_links, find_tags
from remefs.notes.passages import MAX_PASSAGE, Passage, prose_lines, split_passages
from remefs.notes.records import read_records

MARKDOWN = (".md", ".markdown", ".mdown", ".mdx")
_RECORDS = (".jsonl", ".ndjson")
_DATE_KEYS = ("date", "created", "created_at", "date created", "date_created")


@dataclass(frozen=True)
class Note:
    passages: list[Passage]
    """Never empty, so that a note with nothing but a name is found by it."""
    names: tuple[str, ...]
    """The file's name, its titles and its aliases."""
    description: str = ""
    tags: tuple[str, ...] = ()
    links: tuple[Link, ...] = ()
    day: date | None = None
    problem: str | None = None
    superseded: bool = False


def is_markdown(path: str) -> bool:
    return path.lower().endswith(MARKDOWN)


def stem(path: str) -> str:
    name = posixpath.basename(path)
    return name.rpartition(".")[0] if "." in name else name


def read_note(path: str, data: bytes) -> Note:
    """Raises `Unreadable` if `data` is not text."""
    path = clean(path)
    lines = decode(data).split("\n")
    markdown = is_markdown(path)
    header = read_header(lines) if markdown else Header()
    problem = header.problem
    if path.lower().endswith(_RECORDS):
        passages, problem = read_records(lines)
    else:
        passages = split_passages(lines, header.lines, markdown=markdown)
    written = header.values(*_DATE_KEYS)
    day = next(filter(None, map(parse_date, written)), None)
    if written and not day and not problem:
        problem = f"date {written[0][:40]!r} is ambiguous or not a date; write it as YYYY-MM-DD"
    aliases = _listed(header.values("aliases", "alias"), "[,，]")
    names = tuple(dict.fromkeys(name[:200] for name in (stem(path), *header.values("title", "name"), *aliases[:50])))
    description = " ".join(header.values("description", "summary", "keywords"))[:MAX_PASSAGE]
    links, inline_tags = _references(lines, header.lines) if markdown or path.lower().endswith(".txt") else ([], [])
    tags = _listed(header.values("tags", "tag", "memory_tags"), r"[,，、;\s]") + inline_tags
    return Note(
        passages or [Passage(description or names[-1], 1, max(1, header.lines))],
        names,
        description,
        tuple(dict.fromkeys(tag.lstrip("#").casefold()[:100] for tag in tags if tag.strip("#")))[:100],
        tuple(links),
        day or find_date(posixpath.basename(path)) or find_date(path),
        problem,
        any(status.lower() in ("superseded", "expired") for status in header.values("status")),
    )


def _listed(values: list[str], separators: str) -> list[str]:
    """People write a list as one string too."""
    parts = re.split(separators, values[0]) if len(values) == 1 else values
    return [part.strip() for part in parts if part.strip()]


def _references(lines: list[str], header_lines: int) -> tuple[list[Link], list[str]]:
    links: list[Link] = []
    tags: list[str] = []
    for number, line, prose in prose_lines(lines):
        if prose and ("[[" in line or "](" in line):
            links.extend(find_links(line, number))
        if prose and "#" in line and number > header_lines:
            tags.extend(find_tags(line))
    return links, tags
