"""Rows of a CSV file or a sheet, each with its columns' names."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator

from remefs.notes.passages import Passage, cut

_DELIMITERS = ",;\t|"
_SAMPLE = 50


def labelled(rows: Iterable[tuple[int, int, list[str]]]) -> Iterator[tuple[int, int, str]]:
    """Takes each row's first line, last line and cells. A title above the header is left as it is."""
    filled = [
        (first, last, cells) for first, last, row in rows if any(cells := [" ".join(cell.split()) for cell in row])
    ]
    widest = max((sum(map(bool, cells)) for _, _, cells in filled[:_SAMPLE]), default=0)
    names: list[str] = []
    for n, (first, last, cells) in enumerate(filled):
        if not names and 2 * sum(map(bool, cells)) > widest > 1 and n + 1 < len(filled):
            names = cells
            if not any(cell[:1].isdigit() for cell in cells):
                continue
            names = [""]  # There is no header.
        pairs = zip(names + [""] * len(cells), cells, strict=False)
        yield first, last, "; ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell)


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
        len(row) for row in csv.reader(text[:20_000].split("\n")[:_SAMPLE], delimiter=delimiter) if len(row) > 1
    )
    return max(((count, width) for width, count in widths.items()), default=(0, 0))
