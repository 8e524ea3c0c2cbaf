"""Finds the tables among a sheet's cells, and gives each row the labels that a reader sees for it."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from remefs.notes.documents.markdown import paragraph
from remefs.notes.tables import SAMPLE, are_names, find_header
from remefs.patterns import regex

_LONGEST_LABEL, _MOST_TITLES, _MOST_HEADERS = 120, 3, 4
_TOTAL = regex(r"(?i)\b(?:sub)?totale?s?\b|\b(?:sum|summe|gesamt|итого|всего)\b|[合总總小][计計]")


@dataclass(frozen=True, slots=True)
class _Row:
    number: int
    cells: dict[int, str]
    widths: dict[int, int]
    bold: bool

    @property
    def names(self) -> bool:
        return are_names(list(self.cells.values()))

    @property
    def first(self) -> str:
        return self.cells[min(self.cells)]


class Grid:
    """Holds only the cells that are filled, so that far corners cost nothing."""

    def __init__(self) -> None:
        self._cells: dict[int, dict[int, str]] = {}
        self._merges: list[tuple[int, int, int, int]] = []
        self._light: set[int] = set()

    def put(self, row: int, column: int, text: str, bold: bool = False) -> None:
        if text := " ".join(text.split()):
            self._cells.setdefault(row, {})[column] = text
            if not bold:
                self._light.add(row)

    def merge(self, row: int, column: int, height: int, width: int) -> None:
        if height > 1 or width > 1:
            self._merges.append((row, column, height, width))

    def place(self, row: int, column: int) -> str:
        """A cell's text after the first of its row, for a reader who cannot look up `C7`."""
        cells = self._cells.get(row, {})
        texts = dict.fromkeys(filter(None, [next(iter(cells.values()), ""), cells.get(column, "")]))
        return f"({', '.join(text[:_LONGEST_LABEL] for text in texts)})" if texts else ""

    def lines(self) -> Iterator[str]:
        numbers, widths = sorted(self._cells), dict[int, dict[int, int]]()
        for top, column, height, width in self._merges:
            if text := self._cells.get(top, {}).get(column):
                for row in numbers[bisect_left(numbers, top) : bisect_left(numbers, top + height)]:
                    self._cells[row][column] = text
                    if width > 1:
                        widths.setdefault(row, {})[column] = width
        rows = [_Row(n, dict(sorted(self._cells[n].items())), widths.get(n, {}), n not in self._light) for n in numbers]
        for section in _stacked(rows):
            for side in _side_by_side(section):
                for table in _stacked(side):
                    yield from map(paragraph, _labelled(table))


def _columns(rows: list[_Row]) -> list[int]:
    return sorted({column for row in rows for column in row.cells})


def _header(rows: list[_Row]) -> int | None:
    return find_header([list(row.cells.values()) for row in rows[:SAMPLE]])


def _stacked(rows: list[_Row]) -> Iterator[list[_Row]]:
    """An empty row ends a table only if another header follows."""
    table: list[_Row] = []
    titles: list[_Row] = []
    for _, run in groupby(enumerate(rows), lambda pair: pair[1].number - pair[0]):
        band = [row for _, row in run]
        if all(len(row.cells) == 1 for row in band):
            titles += band
            continue
        if table and (header := _header(band)) is not None and _begins(table, band, header):
            yield table
            table = []
        table += titles + band
        titles = []
    if table or titles:
        yield table + titles


def _begins(above: list[_Row], band: list[_Row], header: int) -> bool:
    head, last = band[header], above[-1]
    return (
        (head.bold and not band[-1].bold)
        or any(are_names([text]) and not are_names([last.cells.get(n, "")]) for n, text in head.cells.items())
        or any(are_names([text]) and not are_names([band[-1].cells.get(n, "")]) for n, text in head.cells.items())
        or not set(head.cells) <= set(_columns(above[:SAMPLE]))
        or (len(head.cells) < len(last.cells) and head.number - last.number > 2)
    )


def _side_by_side(rows: list[_Row]) -> Iterator[list[_Row]]:
    """An empty column parts two tables if each has labels of its own. Otherwise it is only a gap."""
    columns, starts = _columns(rows), [0]
    for k, (left, right) in enumerate(pairwise(columns), 1):
        if right - left > 1 and k - bisect_left(columns, starts[-1]) > 1 and columns[k + 1 : k + 2] == [right + 1]:
            own = [row for row in rows[:SAMPLE] if right in row.cells]
            if len(own) < 2:
                continue
            begins_lower = are_names([own[0].cells[right]]) and not own[0].names and _header(rows) is not None
            if are_names([own[-1].cells[right]]) or min(own[-1].cells) == right or begins_lower:
                starts.append(right)
    if len(starts) == 1:
        yield rows
        return
    for start, end in pairwise([*starts, columns[-1] + 1]):
        parts = (replace(row, cells={n: text for n, text in row.cells.items() if start <= n < end}) for row in rows)
        yield [row for row in parts if row.cells]


def _labelled(rows: list[_Row]) -> Iterator[str]:
    columns = _columns(rows)
    top, end = _header_rows(rows, columns)
    yield from (_line(row.cells, {}) for row in rows[:top])
    titles = [row.first for row in rows[:top] if len(row.cells) == 1 and len(row.first) <= _LONGEST_LABEL]
    names, body = _names(rows[top:end], columns), rows[end:]
    used = set(_columns(body))
    yield _line({n: name for n, name in names.items() if n not in used}, {})
    groups, group = _groups(body, columns), []
    sides = _side_columns([row for row in body if len(row.cells) > 1], columns) if names else []
    carried: dict[int, str] = {}
    for row in body:
        if row.number in groups:
            group, carried = [row.first], {}
            yield row.first
            continue
        total = _TOTAL.search(row.first)
        if total or len(row.cells) == 1 or not row.cells.keys() & columns[: len(sides) + 1]:
            carried = {}
        carried = {n: text for n, text in carried.items() if n < min(row.cells)}
        cells = carried | row.cells
        carried = {n: cells[n] for n in sides if n in cells and not total}
        spanned = {
            n: ", ".join(dict.fromkeys(names[k] for k in columns if n <= k < n + width and k in names))
            for n, width in row.widths.items()
            if len(cells) > 1
        }
        line = _line(cells, names | spanned if spanned else names)
        yield " — ".join([*titles[-_MOST_TITLES:], *([] if total else group), line])


def _line(cells: dict[int, str], names: dict[int, str]) -> str:
    return "; ".join(f"{names[n]}: {text}" if names.get(n) else text for n, text in cells.items())


def _header_rows(rows: list[_Row], columns: list[int]) -> tuple[int, int]:
    """Where the header begins and ends."""
    header = _header(rows)
    if header is None:
        header = next((n for n, row in enumerate(rows[:SAMPLE]) if len(row.cells) > 1), 0)
        first, below = rows[header], rows[header + 1 : header + 2]
        divided = below and any(n + 1 in below[0].cells for n in first.widths) and below[0].names
        if len(first.cells) == 1 or not below or not (divided or (first.bold and not below[0].bold)):
            titles = header if header == 1 and len(_groups(rows, columns)) < 2 else 0
            return titles, titles
    top, end = header, header + 1
    while end < len(rows) - 1 and end - top < _MOST_HEADERS and len(rows[end].cells) > 1 and rows[end].names:
        upper, lower = rows[end - 1], rows[end]
        divides = any(n in lower.cells and n + 1 in lower.cells for n in upper.widths)
        cornered = lower.cells.get(columns[0]) in (None, upper.cells.get(columns[0]))
        if not (cornered and (divides or not rows[end + 1].names)) and not (divides and columns[0] not in upper.cells):
            break
        end += 1
    while top and end - top < _MOST_HEADERS and rows[top - 1].number + 1 == rows[top].number:
        upper, lower = rows[top - 1], rows[top]
        repeats = len(set(lower.cells.values())) < len(lower.cells)
        if list(upper.cells) == columns[:1] or not (upper.widths or repeats) or upper.first.endswith((":", "：")):
            break
        top -= 1
    return top, end


def _names(header: list[_Row], columns: list[int]) -> dict[int, str]:
    """A name in an upper row reaches as far as it is merged or, where its row has no merges, to the next name."""
    names: dict[int, list[str]] = {n: [] for n in columns}
    for row in header:
        text, end = "", 0
        for n in columns:
            if n in row.cells:
                spreads = row is not header[-1] and not row.widths and n != columns[0]
                text, end = row.cells[n], columns[-1] + 1 if spreads else n + row.widths.get(n, 1)
            if n < end and text not in names[n]:
                names[n].append(text)
    return {n: " ".join(parts) for n, parts in names.items() if parts}


def _groups(body: list[_Row], columns: list[int]) -> set[int]:
    """Rows that name the rows under them. An item whose other cells are only empty is not one."""
    lone = [
        (row, below)
        for row, below in pairwise(body)
        if list(row.cells) == columns[:1] and len(below.cells) > 1 and len(row.first) <= _LONGEST_LABEL
    ]
    throughout = len(lone) > 1 and lone[0][0] is body[0]
    return {
        row.number
        for row, below in lone
        if throughout or row.widths or (row.bold and not below.bold) or columns[0] not in below.cells
    }


def _side_columns(body: list[_Row], columns: list[int]) -> list[int]:
    """Leading columns whose label is written once for several rows, as in a pivot table."""
    sides: list[int] = []
    rows = [row for row in body if not _TOTAL.search(row.first)]
    for n, following in pairwise(columns[:-1][:_MOST_HEADERS]):
        empty = [row for row in rows if n not in row.cells and row.cells.keys() & columns[: len(sides) + 3]]
        if not empty or n not in rows[0].cells or 4 * len(empty) < len(rows) or following not in rows[0].cells:
            break
        if len(rows) < 3:
            break
        sides.append(n)
    return sides
