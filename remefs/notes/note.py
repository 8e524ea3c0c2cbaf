"""Everything that can be read from one file."""

import csv
import posixpath
import re
from dataclasses import dataclass
from datetime import date

from remefs.notes.claims import Claim, claims_in, holds_claims, is_retired, without_comment
from remefs.notes.dates import find_date, parse_date
from remefs.notes.documents import SCANS
from remefs.notes.encoding import clean, decode
from remefs.notes.header import Header, read_header
from remefs.notes.links import Link, find_links, find_tags
from remefs.notes.passages import MAX_PASSAGE, Passage, linking_lines, split_passages
from remefs.notes.properties import DATE_KEYS, find_properties
from remefs.notes.statements import INDEX_END, INDEX_START
from remefs.notes.tables import read_csv
from remefs.patterns import regex

MARKDOWN = (".md", ".markdown", ".mdown", ".mdx")
_SCANS = regex(rf"{SCANS}(.+) -->")


@dataclass(frozen=True)
class Note:
    """A file as the index sees it."""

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
    claims: tuple[tuple[int, Claim, str], ...] = ()
    """Those that have an id, each between its line's number and its line."""
    lasting: bool = False
    """It stands where claims are kept."""
    properties: tuple[Passage, ...] = ()
    """What its frontmatter tells, besides its names, description, tags and day."""


def is_markdown(path: str) -> bool:
    return path.lower().endswith(MARKDOWN)


def stem(path: str) -> str:
    name = posixpath.basename(path)
    return name.rpartition(".")[0] if "." in name else name


def read_note(path: str, data: bytes) -> Note:
    """Raises `Unreadable` if `data` is not text."""
    return parse_note(path, decode(data))


def parse_note(path: str, text: str, passages: list[Passage] | None = None, problem: str | None = None) -> Note:
    """A caller that knows the file's format better gives its `passages`, or its `problem`."""
    path = clean(path)
    lines = text.split("\n")
    markdown = is_markdown(path)
    header = read_header(lines) if markdown else Header()
    problem, lasting = problem or header.problem, holds_claims(path)
    found = claims_in(lines, header.lines) if lasting and "^" in text else ()
    claims = {n: (n, claim, lines[n - 1]) for n, claim in found if claim.id}
    if lasting and "%%" in text:
        lines = list(map(without_comment, lines))
    if passages is None:
        passages = _table(path, text) or split_passages(
            without_card_list(lines), header.lines, markdown=markdown, alone=claims
        )
    written = header.values(*DATE_KEYS)
    day = next(filter(None, map(parse_date, written)), None)
    if written and not day and not problem:
        problem = f"date {written[0][:40]!r} is ambiguous or not a date; write it as YYYY-MM-DD"
    aliases = _listed(header.values("aliases", "alias"), "[,，]")
    names = tuple(dict.fromkeys(name[:200] for name in (stem(path), *header.values("title", "name"), *aliases[:50])))
    description = " ".join(header.values("description", "summary", "keywords"))[:MAX_PASSAGE]
    links, inline_tags = references(path, lines, header.lines)
    tags = _listed(header.values("tags", "tag", "memory_tags"), r"[,，、;\s]") + inline_tags
    return Note(
        passages or [Passage(description or names[-1], 1, max(1, header.lines))],
        names,
        description,
        as_tags(tags),
        tuple(links),
        day or find_date(posixpath.basename(path)) or find_date(path),
        problem,
        is_retired(header),
        tuple(claims.values()),
        lasting,
        tuple(find_properties(lines, header)),
    )


def read_document(path: str, text: str) -> Note:
    """`text` is the document as Markdown, and lines are counted in that."""
    name, lines, problem = stem(clean(path)), text.rstrip("\n").split("\n"), None
    if scans := _SCANS.fullmatch(lines[-1]):
        lines, problem = lines[:-1], f"its scanned pages are not indexed: {scans[1]}"
    return Note(split_passages(lines) or [Passage(name, 1, 1)], (name,), day=find_date(clean(path)), problem=problem)


def _table(path: str, text: str) -> list[Passage]:
    try:
        return read_csv(text) if path.lower().endswith((".csv", ".tsv")) else []
    except csv.Error:
        return []


def as_tags(written: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(tag.lstrip("#").casefold()[:100] for tag in written if tag.strip("#")))[:100]


def without_card_list(lines: list[str]) -> list[str]:
    """A day's index only repeats its cards' descriptions."""
    if INDEX_START not in lines or INDEX_END not in lines:
        return lines
    start, end = lines.index(INDEX_START), lines.index(INDEX_END)
    listed = (INDEX_START, INDEX_END, "- [[", "(none)")
    return ["" if start <= n <= end and line.startswith(listed) else line for n, line in enumerate(lines)]


def _listed(values: list[str], separators: str) -> list[str]:
    """People write a list as one string too."""
    parts = re.split(separators, values[0]) if len(values) == 1 else values
    return [part.strip() for part in parts if part.strip()]


def references(path: str, lines: list[str], header_lines: int = 0, above: int = 0) -> tuple[list[Link], list[str]]:
    """The links and tags in a file's lines, or in those below the first `above`."""
    links: list[Link] = []
    tags: list[str] = []
    may_link = is_markdown(path) or path.lower().endswith(".txt")
    for number, line, prose in linking_lines(lines, header_lines) if may_link else ():
        if prose and ("[[" in line or "](" in line or "]:" in line):
            links.extend(find_links(line, above + number))
        if prose and "#" in line and number > header_lines:
            tags.extend(find_tags(line))
    return links, tags
