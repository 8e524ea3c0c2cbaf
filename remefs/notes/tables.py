"""Rows of a CSV file or a sheet, each with its columns' names."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from remefs.notes.passages import Passage, cut
from remefs.patterns import regex

_DELIMITERS = ",;\t|"
SAMPLE, _TITLE_ROWS = 50, 8
_NUMBER = regex(r"[-+$€£¥]?\d(?:[\d\W]*|[\d\W]+\w{1,3}|\d?[ -]\w+[ -]\d+|[\d-]+T[\d:.+Z-]+)")
"""Also a date or an amount, but not `1st choice` or `2024 sales`."""


def labelled(rows: Iterable[tuple[int, int, list[str]]]) -> Iterator[tuple[int, int, str]]:
    """Takes each row's first line, last line and cells. A title above the header is left as it is."""
    filled = [
        (first, last, cells) for first, last, row in rows if any(cells := [" ".join(cell.split()) for cell in row])
    ]
    header = find_header([cells for _, _, cells in filled[:SAMPLE]])
    for n, (first, last, cells) in enumerate(filled):
        if n != header:
            names = filled[header][2] if header is not None and n > header else []
            pairs = zip(itertools.chain(names, itertools.repeat("")), cells, strict=False)
            yield first, last, "; ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell)


def find_header(rows: list[list[str]]) -> int | None:
    """The first row that is about as wide as the table, if it holds only names."""
    widths = [sum(map(bool, cells)) for cells in rows]
    widest = max(widths, default=0)
    wide = [n for n, width in enumerate(widths[:-1]) if 2 * width > widest > 1]
    # `Exported,2024-03-09` or a row of group names may stand above a full header, which has values under it.
    full = next((n for n in wide if widths[n] == widest), None)
    if full is not None and full < _TITLE_ROWS and are_names(rows[full]) and not are_names(rows[full + 1]):
        return full
    return wide[0] if wide and are_names(rows[wide[0]]) else None


def are_names(cells: list[str]) -> bool:
    """Years in a run name columns too."""
    numbers = [cell for cell in cells if _NUMBER.fullmatch(cell)]
    years = sorted(int(cell) for cell in numbers if re.fullmatch(r"(?:19|20)\d\d", cell))
    return not numbers or (len(numbers) > 1 and bool(years) and years == [years[0] + n for n in range(len(numbers))])


def read_csv(text: str) -> list[Passage]:
    """Raises `csv.Error`."""
    skipped = text[:4].lower() == "sep="  # Excel's hint.
    reader = csv.reader(
        io.StringIO(text), delimiter=max(_DELIMITERS, key=lambda d: _evenness(text, d)), skipinitialspace=True
    )

    def rows() -> Iterator[tuple[int, int, list[str]]]:
        last = 0
        for row in reader:
            if last or not skipped:
                yield last + 1, reader.line_num, row
            last = reader.line_num

    return [Passage(piece, first, last) for first, last, row in labelled(rows()) for piece in cut(row)]


def _evenness(text: str, delimiter: str) -> tuple[int, int]:
    """How many rows split into the same number of cells, and that number."""
    widths = Counter(
        len(row) for row in csv.reader(text[:20_000].split("\n")[:SAMPLE], delimiter=delimiter) if len(row) > 1
    )
    return max(((count, width) for width, count in widths.items()), default=(0, 0))
