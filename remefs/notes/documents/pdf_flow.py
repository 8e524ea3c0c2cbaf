"""Paragraphs and table rows from a PDF's blocks. A sentence goes on in the next column or on the next page."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from remefs.notes.documents.line_ends import LineJoiner
from remefs.notes.documents.lists import last_denial, negative_lead
from remefs.notes.documents.markdown import paragraph, table
from remefs.notes.documents.pdf_layout import ENDED, UNFINISHED, Block, Table
from remefs.notes.documents.pdf_lines import MARKER, Line
from remefs.notes.documents.rows import looks_like_header, unlabelled
from remefs.patterns import regex

_BULLET = regex(r"[•◦▪▫■□●○‣∙➢►✓] ?")
_ITEM = regex(rf"(?:{MARKER}) |{_BULLET.pattern}|[\d一二三四五六七八九十]+、|（[\d一二三四五六七八九十]+）")
_LABEL = regex(r"[^\W\d][\w ]{0,24}(?:: |：)")
_CAPTION = regex(r"(?:Fig(?:ure|\.)|Table|Listing|图|表) ?\d[\d.-]*[.: ]")
_SENTENCE_END = regex(r"(?<=[^\WA-Z]{4}[.!?]) (?=[A-Z])|(?<=[。！？])(?=\w)")


@dataclass
class _Paragraph:
    texts: list[str]
    first: Line
    last: Line
    block: Block
    """The one that holds the last line."""


def flow(parts: Iterable[Block | Table], joiner: LineJoiner) -> dict[int, list[str]]:
    """Each page's paragraphs. A sentence is on the page where it starts."""
    found: list[_Paragraph | Table] = []
    recent: list[_Paragraph] = []
    for part in parts:
        if isinstance(part, Table):
            found.append(part)
            continue
        for n, line in enumerate(part.lines):
            text, before = line.text, recent[-1] if n else _interrupted(recent, line)
            if before and (not n or _wraps(before, line)):
                rest = _SENTENCE_END.split(text, maxsplit=1) if line.page != before.first.page else [text]
                before.texts.append(rest[0])
                before.last, before.block = line, part
                if before is not recent[-1]:
                    recent.append(before)
                if len(rest) == 1:
                    continue
                text = rest[1]
            found.append(new := _Paragraph([text], line, line, part))
            recent.append(new)
    pages = defaultdict(list)
    for page, text in _written(found, joiner):
        pages[page].append(text)
    return pages


def _is_full(before: _Paragraph, line: Line) -> bool:
    """Whether the last line had no room for the word that starts `line`."""
    last, block = before.last, before.block
    word = re.split(r"[ \u2e80-\u9fff]", line.text, maxsplit=1)[0]
    needed = (line.end - line.start) * (len(word) + 1) / len(line.text) + 2 * line.size
    wide = block.end - block.start > (11 if len(block.lines) > 1 else 20) * last.size
    return wide and block.end - last.end < max(needed, 0.15 * (block.end - block.start))


def _must_go_on(before: _Paragraph, line: Line) -> bool:
    return not _ITEM.match(line.text) and (line.text[0].islower() or _is_open(before))


def _is_open(before: _Paragraph) -> bool:
    """Whether more must follow. In doubt a denial goes on, since its rest would say the opposite."""
    last = before.last
    denies = not last.bold and not _LABEL.match(last.text) and last_denial(" ".join(before.texts[-3:]))
    return not ENDED.search(last.text) and bool(UNFINISHED.search(last.text) or denies)


def _wraps(before: _Paragraph, line: Line) -> bool:
    """Whether a line goes on from the one right above it."""
    last, full = before.last, _is_full(before, line)
    if ENDED.search(last.text):
        indented = line.start > last.start + 0.8 * line.size and not _ITEM.match(last.text)
        return full and not indented and not _ITEM.match(line.text) and line.page == before.first.page
    if _ITEM.match(line.text):  # Or a number or a dash that happens to start a line.
        hangs = line.start > before.first.start + 0.5 * line.size
        return full and not _BULLET.match(line.text) and (hangs or not _ITEM.match(before.texts[0]))
    if _LABEL.match(line.text) and _LABEL.match(last.text):
        return False
    return _must_go_on(before, line) or (full and not (before.first.bold and last.bold and not line.bold))


def _interrupted(recent: list[_Paragraph], line: Line) -> _Paragraph | None:
    """The paragraph that a block's first line goes on from, past any footnotes, captions and figures."""
    if _ITEM.match(line.text) or _CAPTION.match(line.text):
        return None
    for before in recent[:-40:-1]:
        last = before.last
        if last.page < line.page - 2:
            break
        if abs(last.size - line.size) > 0.07 * line.size or _CAPTION.match(before.texts[0]):
            if before is recent[-1] and UNFINISHED.search(last.text) and line.text[0].islower():
                return before
            continue
        if ENDED.search(last.text):
            break
        moved = line.page > last.page or (line.y < last.y and line.start > last.start)
        full = _is_full(before, line)
        if not moved and not full and _ITEM.match(before.texts[0]) and line.start < last.start + 1:
            break
        if not moved and not full and not line.text[0].islower():
            break
        if moved and not full and len(before.texts) == 1 and not _is_open(before) and any(map(_is_open, recent[-2:-1])):
            continue  # A foot that is on one page only.
        if moved and full and last.bold == line.bold:
            return before
        if _must_go_on(before, line) and (
            full or ((before is recent[-1] or _is_open(before)) and last.bold == line.bold)
        ):
            return before
        if not line.text[0].islower():
            break
    return None


def _written(found: list[_Paragraph | Table], joiner: LineJoiner) -> Iterator[tuple[int, str]]:
    lead, indent = "", 0.0
    above: Table | None = None
    header: list[str] = []
    for part in found:
        if isinstance(part, Table):
            rows = [[joiner.join([line.text for line in cell]) for cell in row] for row in part.rows]
            if header and above and _goes_on(above, part):
                rows = [header, *(row for row in rows if row != header)]
            else:
                header = rows[0] if _has_header(part, rows) else []
            texts = table(rows) if header else map(unlabelled, rows)
            yield from ((part.page, text) for text in texts)
            above, lead = part, ""
            continue
        text, above = joiner.join(part.texts), None
        item = _ITEM.match(text)
        if lead and (item or text[:1].islower() or part.first.start > indent + part.first.size):
            text = f"{lead} {text[item.end() if item else 0 :]}"
        else:
            lead, indent = negative_lead(text), part.first.start
            text = f"- {text[bullet.end() :]}" if (bullet := _BULLET.match(text)) else text
        yield part.first.page, paragraph(text)


def _goes_on(above: Table, part: Table) -> bool:
    """Whether a table is the rest of the one that ended the page before."""
    if part.page != above.page + 1 or len(part.columns) != len(above.columns) or _is_bold(part.rows[0]):
        return False
    return all(a[0] < b[1] and b[0] < a[1] for a, b in zip(above.columns, part.columns, strict=True))


def _is_bold(row: list[list[Line]]) -> bool:
    return all(line.bold for cell in row for line in cell)


def _has_header(part: Table, rows: list[list[str]]) -> bool:
    first = [cell[0].bold for cell in part.rows[0] if cell]
    if first[:2] == [True, False] or any(map(_LABEL.match, rows[0])):
        return False
    return looks_like_header(rows) or (len(rows) > 1 and all(first) and not _is_bold(part.rows[1]))
