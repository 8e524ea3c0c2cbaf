"""A web page's table, as rows that carry their labels."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

from remefs.notes.documents.markdown import paragraph, table
from remefs.notes.documents.rows import looks_like_header, unlabelled
from remefs.patterns import regex

_WIDEST_SPAN = 100
_HEADING = regex("^#+ ")


@dataclass(eq=False)
class Cell:
    paragraphs: list[str]
    is_label: bool
    columns: int
    rows: int

    @property
    def text(self) -> str:
        return " ".join(_HEADING.sub("", text).removeprefix("\\") for text in self.paragraphs)


@dataclass
class Table:
    rows: list[list[Cell]] = field(default_factory=lambda: [[]])
    is_layout: bool = False
    """It only arranges the page."""

    def paragraphs(self) -> Iterator[str]:
        cells = [cell for row in self.rows for cell in row]
        prose = any(len(cell.paragraphs) > 3 or any(map(_HEADING.match, cell.paragraphs)) for cell in cells)
        if (self.is_layout or prose) and not any(cell.is_label for cell in cells) or max(map(len, self.rows)) < 2:
            yield from (text for cell in cells for text in cell.paragraphs)
            return
        grid = [row for row in self._grid() if any(cell.paragraphs for cell in row.values())]
        head = list(itertools.takewhile(lambda row: all(c.is_label or not c.paragraphs for c in row.values()), grid))
        head = head[:1] if len(head) == len(grid) > 1 else head[: len(grid) - 1]
        body = grid[len(head) :]
        below = {cell for row in body[:1] for cell in row.values()}  # Labels of rows may start in the header.
        head = [own for row in head if (own := {n: cell for n, cell in row.items() if cell not in below})]
        names: dict[int, dict[str, None]] = {}
        for row in head:
            if len(set(row.values())) == 1:  # A title.
                yield paragraph(next(iter(row.values())).text)
                continue
            for n, cell in row.items():
                names.setdefault(n, {})[cell.text] = None
        if names:
            labels = {n: " ".join(filter(None, parts)) for n, parts in names.items()}
            yield from _labelled(body, labels)
            return
        rows = [[cell.text if cell is not row.get(n - 1) else "" for n, cell in sorted(row.items())] for row in body]
        has_header = looks_like_header(rows) and not any(cell.is_label for cell in body[0].values())
        yield from table(rows) if has_header else map(unlabelled, rows)

    def _grid(self) -> Iterator[dict[int, Cell]]:
        """Each row's cells by column. A merged cell is in every place that it covers."""
        hanging: dict[int, tuple[Cell, int]] = {}
        for number, cells in enumerate(filter(None, self.rows)):
            hanging = {n: (cell, until) for n, (cell, until) in hanging.items() if until > number}
            column = 0
            for cell in cells:
                while column in hanging:
                    column += 1
                for n in range(column, column + min(cell.columns, _WIDEST_SPAN)):
                    hanging[n] = cell, number + cell.rows
            yield {n: cell for n, (cell, _) in hanging.items()}


def _labelled(rows: list[dict[int, Cell]], labels: dict[int, str]) -> Iterator[str]:
    for row in rows:
        names: dict[Cell, dict[str, None]] = {}
        for n, cell in sorted(row.items()):
            names.setdefault(cell, {})[labels.get(n, "")] = None
        if len(names) == 1 and len(row) > 1:  # A heading or a note across the table.
            yield paragraph(next(iter(names)).text)
            continue
        pairs = ((", ".join(filter(None, found)), cell.text) for cell, found in names.items())
        yield paragraph("; ".join(f"{name}: {text}" if name else text for name, text in pairs if text))
