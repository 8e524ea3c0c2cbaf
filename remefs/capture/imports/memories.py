"""What another program remembered, as claims for a personal note."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from remefs.capture.imports.copies import ImportedFile, Report
from remefs.layout import PERSONAL
from remefs.memory.cards import slug
from remefs.nlp.text import sentences
from remefs.notes.credentials.hiding import hide
from remefs.notes.dates import parse_date
from remefs.notes.encoding import clean
from remefs.notes.header import read_header
from remefs.notes.links import as_words
from remefs.notes.passages import cut
from remefs.notes.statements import as_plain_text
from remefs.patterns import regex
from remefs.spaces import ROOT, Space

_LONGEST = 300
"""Of a paragraph that stays one claim, and of a block of code that goes into one."""
_FORBIDS = regex(r"\b(?:never|not|don['’]?ts?|avoid|forbidden|banned|anti-?patterns?)\b|不要|禁止|避免", re.I)
_BOLD_TITLE = regex(
    r"(\*\*?|__?)([^*_.!。]{1,60}[:：]|(?!always|never|don|no |use |avoid)[A-Z]\w+(?: \w+){0,2})\1", re.IGNORECASE
)
_INCLUDE = regex(r"(?:@\S+\s*)+")
_HTML = regex(r"<!--.*?(?:-->|\Z)|^ *</?[\w-]+>\s*$", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Owner:
    """The space that something belongs in."""

    space: Space = ROOT
    is_project: bool = False


@dataclass(frozen=True, slots=True)
class OwnedFile(ImportedFile):
    """A file of one person's or project's. Its path is within that space."""

    owner: Owner = field(kw_only=True)


@dataclass(frozen=True, slots=True)
class Remembered:
    """One claim to be."""

    words: str
    """As they will stand in the note."""
    day: date | None = None
    kind: str = ""
    expired: date | None = None

    @property
    def line(self) -> str:
        dates = ", ".join(f"{word} {day}" for word, day in (("since", self.day), ("expired", self.expired)) if day)
        return f"- {self.words}{f' #{self.kind}' if self.kind else ''}{f' ({dates})' if dates else ''}"


@dataclass(frozen=True, slots=True)
class Memories:
    """What one part of a source held at one time."""

    title: str
    """Of their note."""
    part: str
    """The same in every version of the source, such as a file's path or a memory's id."""
    when: float
    """An older version does not replace a newer. 0 for a source that is always the current one."""
    items: list[Remembered]
    owner: Owner = Owner()
    change: str = "replace"
    """What the items do to those that the part had before: `replace`, `add` or `forget`."""

    @property
    def path(self) -> str:
        return self.owner.space.outer(f"{PERSONAL}/imported/from-{slug(self.title)}.md")


Found = ImportedFile | Memories


def remembered(text: str, day: date | None = None, kind: str = "", expired: date | None = None) -> list[Remembered]:
    """Masked, and with no markup that acts. More than one only if it is long."""
    pieces = (as_plain_text(as_words(piece)) for piece in cut(hide.text(clean(text))))
    return [Remembered(re.sub(r"^\[|(?<= )\^", r"\\\g<0>", words), day, kind, expired) for words in pieces if words]


def moment(value: Any) -> datetime | None:
    """Of an ISO time, which keeps its zone, a Unix time or a date."""
    try:
        if isinstance(value, int | float):
            return datetime.fromtimestamp(value / (1000 if value > 1e11 else 1), UTC) if value > 0 else None
        found = datetime.fromisoformat(str(value))
    except (ValueError, OverflowError, OSError):
        return datetime.combine(day, time.min, UTC) if (day := parse_date(str(value))) else None
    return found if found.tzinfo else found.replace(tzinfo=UTC)


def points(markdown: str, report: Report) -> Iterator[str]:
    """Its list items, paragraphs and table rows, each with the heading or lead-in that it needs to stand alone."""
    lines = hide.text(markdown).split("\n")
    skipped = read_header(lines).lines
    text = _HTML.sub(lambda match: "\n" * match[0].count("\n"), "\n".join([""] * skipped + lines[skipped:]))
    blocks = SyntaxTreeNode(MarkdownIt("commonmark", {"html": False}).enable("table").parse(text)).children
    sections: list[tuple[str, list[SyntaxTreeNode]]] = [("", [])]
    above: dict[str, str] = {}
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        bold = _BOLD_TITLE.fullmatch(_inline(block)) if block.type == "paragraph" else None
        # A title with nothing under it is a point itself.
        has_body = following and not (following.type == "heading" and (bold or following.tag <= block.tag))
        if (bold or block.type == "heading") and has_body:
            level, title = ("h7", bold[2]) if bold else (block.tag, _inline(block))
            is_the_files = block is blocks[0] and level == "h1" and not _FORBIDS.search(title)
            above = {key: old for key, old in above.items() if key < level}
            above[level] = "" if is_the_files else title.strip(":： ")
            sections.append((", ".join(filter(None, above.values())), []))
        elif block.type == "heading":
            sections.append((", ".join(old for key, old in above.items() if old and key < block.tag), [block]))
        else:
            sections[-1][1].append(block)
    for title, inside in sections:
        for point in _points(inside, report):
            # Under "Never", the words alone would say the opposite.
            yield f"{title}: {point}" if _FORBIDS.search(title) else f"{point} ({title})" if title else point


def _points(blocks: list[SyntaxTreeNode], report: Report) -> Iterator[str]:
    lead = ""
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        said = list(_said(block, report))
        leads = block.type == "paragraph" and following and following.type != "paragraph"
        if leads and said and said[-1].rstrip("*_").endswith((":", "：")):
            *said, lead = said
            yield from said
        else:
            yield from [f"{lead} {point}".lstrip() for point in said] or filter(None, [lead])
            lead = ""


def _said(block: SyntaxTreeNode, report: Report) -> Iterator[str]:
    place = f"line {block.map[0] + 1 if block.map else 1}"
    if block.type == "paragraph":
        # A line that starts as a sentence does was not merely wrapped.
        for part in re.split(r"(?<![,;:])\n(?=[A-Z][a-z]* |[A-Z][\w ]{0,30}: |@)|(?<=[.!。！])\n", _inline(block)):
            if _INCLUDE.fullmatch(part := " ".join(part.split())):
                report(f"{place}: {part} names another file, which is not followed")
            else:
                yield from sentences(part) if len(part) > _LONGEST else [part]
    elif block.type in ("fence", "code_block"):
        if len(block.content) > _LONGEST:
            report(f"{place}: a block of code of over {_LONGEST} characters")
        elif code := [f"`{line.strip()}`" for line in block.content.split("\n") if line.strip()]:
            yield " ".join(code)
    elif block.type == "table":
        head, *rows = ([_inline(cell) for cell in row.children] for part in block.children for row in part.children)
        yield from ("; ".join(f"{key}: {cell}" for key, cell in zip(head, row, strict=False) if cell) for row in rows)
    elif block.type == "list_item" and len(block.children) > 1 and block.children[0].type == "paragraph":
        first, rest = " ".join(_inline(block.children[0]).split()), list(_points(block.children[1:], report))
        if rest and first.rstrip("*_").endswith((":", "：")):
            yield from (f"{first} {point}" for point in rest)
        elif rest and len(first.split()) <= 3 and not first.endswith((".", "。")):
            yield from (f"{first}: {point}" for point in rest)
        else:
            yield from (first, *(f"{point} ({first[:_LONGEST].rstrip('.。')})" for point in rest))
    elif block.type == "heading":
        yield _inline(block)
    else:
        yield from _points(block.children, report)


def _inline(block: SyntaxTreeNode) -> str:
    return block.children[0].content.strip() if block.children else ""
