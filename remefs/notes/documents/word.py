"""Word's documents."""

import io
import re
from collections.abc import Iterator
from typing import Any

from remefs.notes.documents.markdown import paragraph, table

_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_WORD_MARKS = {f"{_WORD}{name}": " " for name in ("p", "tab", "br", "cr")} | {f"{_WORD}noBreakHyphen": "-"}
_WORD_EXTRAS = ("/footnotes", "/endnotes", "/header", "/footer")


def read_word(data: bytes) -> Iterator[str]:
    """python-docx's own `text` leaves out tracked insertions, form fields, text boxes and nested tables."""
    import docx
    import docx.oxml

    document = docx.Document(io.BytesIO(data))
    styles = {style.style_id: style.name or "" for style in document.styles}

    def read(parent: Any) -> Iterator[str]:
        for part in _word_parts(parent, "p", "tbl"):
            if part.tag == f"{_WORD}tbl":
                yield from table(map(_word_cells, _word_parts(part, "tr")))
                continue
            level, text = re.fullmatch(r"Heading ([1-6])|Title", styles.get(part.style, "")), paragraph(_words(part))
            yield f"{'#' * int(level[1] or 1)} {text}" if level and text else text

    yield from read(document.element.body)
    extras = (link.target_part for link in document.part.rels.values() if link.reltype.endswith(_WORD_EXTRAS))
    if texts := dict.fromkeys(text for extra in extras for text in read(docx.oxml.parse_xml(extra.blob)) if text):
        yield "# Headers, footers and notes"
        yield from texts


def _word_parts(parent: Any, *names: str) -> Iterator[Any]:
    """The outermost elements of these names, whatever they are wrapped in."""
    for child in parent:
        yield from [child] if str(child.tag).removeprefix(_WORD) in names else _word_parts(child, *names)


def _word_cells(row: Any) -> list[str]:
    return [text for cell in _word_parts(row, "tc") for text in (_words(cell), *[""] * (min(cell.grid_span, 64) - 1))]


def _words(element: Any) -> str:
    if element.tag == f"{_WORD}t":
        return element.text or ""
    if str(element.tag).endswith(("}Fallback", "}moveFrom", "}del")):  # Second copies, and what was struck out.
        return ""
    return _WORD_MARKS.get(element.tag, "") + "".join(map(_words, element))
