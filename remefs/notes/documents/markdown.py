"""What readers write: a document's paragraphs and tables, as Markdown."""

import re
from collections.abc import Iterator
from typing import Any

from remefs.notes.tables import labelled


def paragraph(text: str) -> str:
    """A document's own text must not pass for a heading or a fence."""
    return re.sub(r"^(?=#|```|~~~|---|===)", r"\\", " ".join(text.split()))


def table(rows: Any) -> Iterator[str]:
    return (paragraph(text) for _, _, text in labelled((0, 0, list(cells)) for cells in rows))
