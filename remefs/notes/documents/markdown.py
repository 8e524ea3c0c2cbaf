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


def comment(author: str, text: str, on: str = "") -> str:
    by, place = f" by {author}" if author else "", f" on {on}" if on else ""
    return paragraph(f"Comment{by}{place}: {text}") if text.strip() else ""


def picture(*descriptions: str) -> str:
    """Its alt text."""
    text = ". ".join(dict.fromkeys(filter(str.strip, descriptions)))
    return (
        ""
        if not text or re.fullmatch(r"(?i)picture|image|.*\.(png|jpe?g|gif|bmp|tiff?|[ew]mf|svg)", text)
        else paragraph(f"Picture: {text}")
    )


def raised(text: str) -> str:
    """A number in superscript, or ten to the sixth would read as 106."""
    return text.translate(str.maketrans("0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻")) if re.fullmatch(r"[-+\d ]+", text) else text
