"""Tells a page's margins, tables and running text apart."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from remefs.notes.documents.pdf_lines import MARKER, Line, Page, joined
from remefs.patterns import regex

PAGE_NUMBER = regex(
    r"(?i)[-–—\[( ]*(?:page|p\.|seite|página|стр\.|第)? ?(?:\d{1,4}|[ivx]{1,5}) ?页?"
    r"(?:[ ,，]*(?:/|of|von|de|sur|из|共) ?\d{1,4} ?页?)?[-–—\]) ]*|[第页]"
)
ENDED = regex(r"[.!?:。！？：؟।…][\"'”’»)）」\]]*$")
UNFINISHED = regex(
    r"(?:\b(?:never|not|no|cannot|the|an?|of|to|and|or|in|for|with|by|be|is|are|NEVER|NOT)|n['’]t|\w[-‐\u00ad]"
    r"|[,，、不勿]|不[得要可能准]|禁止|严禁)$"
)


@dataclass(frozen=True)
class Block:
    """Lines that stand closely one under the other."""

    lines: list[Line]
    start: float
    end: float
    top: float
    bottom: float

    @classmethod
    def of(cls, lines: list[Line]) -> "Block":
        start, end = min(line.start for line in lines), max(line.end for line in lines)
        return cls(lines, start, end, lines[0].y - lines[0].size, lines[-1].y)


@dataclass(frozen=True)
class Table:
    rows: list[list[list[Line]]]
    """A cell is its lines."""
    columns: list[tuple[float, float]]
    page: int


def margins(pages: list[Page]) -> list[set[Line]]:
    """Each page's running heads, feet and number."""

    def key(row: list[Line]) -> tuple[str, float]:
        return re.sub(r"\d+", "0", " ".join(line.text for line in row)), round(row[0].size)

    def is_margin(row: list[Line], width: float, outermost: bool) -> bool:
        text = " ".join(line.text for line in row)
        if UNFINISHED.search(text) or (text[0].islower() and ENDED.search(text)):
            return False
        if seen[key(row)] > 1 or any(PAGE_NUMBER.fullmatch(line.text) for line in row):
            return True
        short = sum(line.end - line.start for line in row) < 0.4 * width
        return outermost and short and not ENDED.search(text) and not text[0].islower()

    edges = [list(_edge_rows(page)) for page in pages]
    seen = Counter(key(row) for rows in edges for row, _ in rows)
    found = []
    for page, rows in zip(pages, edges, strict=True):
        width = max((line.end for line in page.lines), default=0) - min((line.start for line in page.lines), default=0)
        found.append({line for row, outermost in rows if is_margin(row, width, outermost) for line in row})
    return found


def _edge_rows(page: Page) -> Iterator[tuple[list[Line], bool]]:
    """Up to three rows at the top and the bottom that stand apart, and whether each is very near the edge."""
    rows: list[list[Line]] = []
    for line in sorted(page.lines, key=lambda line: line.y):
        if not rows or not line.level_with(rows[-1][0]):
            rows.append([])
        rows[-1].append(line)
    height, leading = page.bottom - page.top, _leading(page.lines)
    for inwards, edge in ((rows[:5], page.top), (rows[:-6:-1], page.bottom)):
        for n, row in enumerate(inwards[:3]):
            if abs(row[0].y - edge) > 0.15 * height:
                break
            if _stands_apart(inwards[n : n + 3], leading):
                yield from ((one, abs(one[0].y - edge) < 0.08 * height) for one in inwards[: n + 1])
                break


def _stands_apart(rows: list[list[Line]], leading: float) -> bool:
    """Whether the first of these rows does. The rows of a table are far apart too, but evenly."""
    if len(rows) == 1:
        return len(rows[0]) == 1 and bool(PAGE_NUMBER.fullmatch(rows[0][0].text))
    steps = [abs(b[0].y - a[0].y) / min(a[0].size, b[0].size) for a, b in pairwise(rows)]
    in_table = len(rows[0]) > 1 and len(rows[1]) > 1 and steps[0] < min(1.3 * steps[-1], 5)
    return steps[0] > 1.4 * leading and not in_table


def _leading(lines: list[Line]) -> float:
    """The usual step from line to line of a paragraph, in font sizes."""
    steps = Counter(
        round((below.y - line.y) / line.size, 1)
        for line, below in pairwise(lines)
        if line.overlaps(below) and 0.9 < (below.y - line.y) / line.size < 2.7 and not ENDED.search(line.text)
    )
    return max(steps.most_common(1)[0][0], 1.2) if steps else 1.3


def layout(lines: list[Line]) -> Iterator[Block | Table]:
    """What the lines of a page's body form."""
    leading = _leading(lines)
    loose: list[Line] = []
    for rows in _runs(_rows(_blocks(lines, leading))):
        if len(rows) > 1 and not _is_list(rows) and (table := _table(rows)):
            yield from _blocks(_rejoined(loose), leading)
            loose = []
            if _is_prose(table):
                columns = zip(*table.rows, strict=True)
                loose = [line for column in columns for cell in column for line in cell]
            else:
                yield table
        else:
            loose += [line for row in rows for block in row for line in block.lines]
    yield from _blocks(_rejoined(loose), leading)


def _is_list(rows: list[list[Block]]) -> bool:
    return all(len(row) == 1 or (len(row) == 2 and re.fullmatch(MARKER, row[0].lines[0].text)) for row in rows)


def _rejoined(lines: list[Line]) -> list[Line]:
    """Outside a table, a wide gap is only a space."""
    rows: list[list[Line]] = []
    for line in lines:
        if not rows or not line.level_with(rows[-1][-1]):
            rows.append([])
        rows[-1].append(line)
    return [joined(row) for row in rows]


def _blocks(lines: list[Line], leading: float) -> list[Block]:
    stacks: list[list[Line]] = []
    for n, line in enumerate(lines):
        above = lines[n - 1]
        if not (
            n
            and 0 < line.y - above.y < 1.2 * leading * line.size
            and line.overlaps(above)
            and abs(line.size - above.size) < 0.12 * line.size
            and not (n + 1 < len(lines) and line.level_with(lines[n + 1]))
            and not (len(stacks) > 1 and (left := stacks[-2][0]).level_with(stacks[-1][0]) and line.overlaps(left))
        ):
            stacks.append([])
        stacks[-1].append(line)
    return [Block.of(stack) for stack in stacks]


def _rows(blocks: list[Block]) -> list[list[Block]]:
    """Blocks side by side."""
    rows: list[list[Block]] = []
    top = bottom = 0.0
    for block in blocks:
        if not (rows and block.start >= rows[-1][-1].end and block.top < bottom and top < block.bottom):
            rows.append([])
            top, bottom = block.top, block.bottom
        rows[-1].append(block)
        top, bottom = min(top, block.top), max(bottom, block.bottom)
    return rows


def _runs(rows: list[list[Block]]) -> Iterator[list[list[Block]]]:
    """Rows that may be one table. A row with one cell belongs to it if it stays within a column."""
    run: list[list[Block]] = []
    cells: list[Block] = []
    for row, following in pairwise([*rows, []]):
        size = row[0].lines[0].size
        gap = min(block.top for block in row) - max(block.bottom for block in run[-1]) if run else 0
        within = sum(cell.start < row[0].end and row[0].start < cell.end for cell in cells) == 1
        long = all(cell.end - cell.start > 12 * size for cell in cells)
        wraps = (long or row[0].lines[0].text[0].islower()) and gap < 0.6 * size
        fits = len(row) > 1 or (within and (wraps or (len(following) == len(cells) and not row[0].lines[0].bold)))
        if run and not (cells and fits and -size < gap < 2.5 * size):
            yield run
            run, cells = [], []
        run.append(row)
        cells = row if len(row) > 1 else cells
    yield run


def _table(rows: list[list[Block]]) -> Table | None:
    fullest = [row for row in rows if len(row) == max(map(len, rows[:50]))]
    columns = [
        (min(cell.start for cell in cells), max(cell.end for cell in cells)) for cells in zip(*fullest, strict=True)
    ]
    if len(columns) > 100 or any(left[1] > right[0] for left, right in pairwise(columns)):
        return None
    grid: list[list[list[Line]]] = []
    for row in rows:
        cells: list[list[Line]] = [[] for _ in columns]
        for block in row:
            shared = [min(block.end, end) - max(block.start, start) for start, end in columns]
            cells[shared.index(max(shared))] += block.lines
        if grid and _continues(grid[-1], cells):
            for cell, more in zip(grid[-1], cells, strict=True):
                cell += more
        else:
            grid.append(cells)
    return Table(grid, columns, rows[0][0].lines[0].page)


def _continues(above: list[list[Line]], cells: list[list[Line]]) -> bool:
    """Some programs draw a row line by line, and not cell by cell."""
    pairs = [(upper, cell[0]) for upper, cell in zip(above, cells, strict=True) if cell]
    return len(pairs) < sum(map(bool, above)) and all(
        upper and line.y - upper[-1].y < 1.5 * line.size and line.text[0].islower() and " " in upper[-1].text
        for upper, line in pairs
    )


def _is_prose(table: Table) -> bool:
    """Columns of running text look like a table if they are drawn line by line across the page."""
    for column in zip(*table.rows, strict=True):
        lines = [line for cell in column for line in cell]
        long = sum(line.end - line.start > 8 * line.size for line in lines)
        if 2 * long < len(lines):
            return False
    cells = [cell for row in table.rows[1:] for cell in row if cell]
    mid_sentence = sum(cell[0].text[0].isalpha() and not cell[0].text[0].isupper() for cell in cells)
    steps = [(b[0].y - a[-1].y) / b[0].size for (a, *_), (b, *_) in pairwise(table.rows) if a and b]
    return 3 * mid_sentence >= len(cells) and min(steps, default=0) < 1.9
