"""Tables that do not say whether they have a header."""

import re

from remefs.notes.documents.markdown import paragraph


def looks_like_header(rows: list[list[str]]) -> bool:
    """Whether the first row names the columns. Names beside their values, as on a form, do not."""
    if len(rows) < 2 or any(cell.endswith((":", "：")) or len(cell) > 60 for cell in rows[0]):
        return False
    numbers = [bool(re.search(r"\d", "".join(row[1:]))) for row in rows]
    return len(rows[0]) > 2 or (len(rows) > 2 and not numbers[0] and all(numbers[1:]))


def unlabelled(row: list[str]) -> str:
    cells = [cell for cell in row if cell]
    between = ": " if len(cells) == 2 else "; "
    ended = (f"{cell} " if cell.endswith((":", "：", ".", "。")) else cell + between for cell in cells[:-1])
    return paragraph("".join([*ended, *cells[-1:]]))
