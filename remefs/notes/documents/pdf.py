"""PDF."""

from collections.abc import Iterator
from typing import Any

from remefs.errors import Unreadable
from remefs.notes.documents import SCANS
from remefs.notes.documents.line_ends import LineJoiner
from remefs.notes.documents.markdown import paragraph
from remefs.notes.documents.pdf_annotations import annotations
from remefs.notes.documents.pdf_flow import flow
from remefs.notes.documents.pdf_layout import PAGE_NUMBER, layout, margins
from remefs.notes.documents.pdf_lines import Line, Page, read_page

_STAMP = 100
"""The most characters that a scanner or an office stamps on a scan."""


def read_pdf(data: bytes) -> Iterator[str]:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        raise Unreadable("locked with a password" if "password" in str(error).lower() else "not a valid PDF") from None
    document.init_forms()
    pages, added, scans = [], [], []
    for number, page in enumerate(document, 1):
        pages.append(read_page(page, number))
        added.append([paragraph(text) for text in dict.fromkeys(annotations(page)) if text])
        if _is_scan(page, pages[-1].lines):
            scans.append(number)
        page.close()
    found = False
    for number, (texts, more) in enumerate(zip(_paragraphs(pages), added, strict=True), 1):
        if texts or more:
            found = True
            yield from (f"# Page {number}", *texts, *more)
    if scans:
        yield f"{SCANS}{', '.join(map(str, scans))} -->"
    elif not found:
        raise Unreadable("a PDF with no text in it")


def _is_scan(page: Any, lines: list[Line]) -> bool:
    from pypdfium2 import raw

    if (length := sum(len(line.text) for line in lines if not PAGE_NUMBER.fullmatch(line.text))) > _STAMP:
        return False
    boxes = [image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(boxes) and (not length or area > 0.4 * page.get_width() * page.get_height())


def _paragraphs(pages: list[Page]) -> Iterator[list[str]]:
    """Those of each page. A running head is given once, and a page number never."""
    outside = margins(pages)
    bodies = ([line for line in page.lines if line not in edge] for page, edge in zip(pages, outside, strict=True))
    joiner = LineJoiner(line.text for page in pages for line in page.lines)
    texts = flow((part for lines in bodies for part in layout(lines)), joiner)
    seen: set[str] = set()
    for number, (page, edge) in enumerate(zip(pages, outside, strict=True), 1):
        heads = [line for line in page.lines if line in edge and not PAGE_NUMBER.fullmatch(line.text)]
        middle = (page.top + page.bottom) / 2
        above = [line.text for line in heads if line.y < middle and line.text not in seen]
        below = [
            text for text in (*(line.text for line in heads if line.y >= middle), *page.turned) if text not in seen
        ]
        seen.update(above, below)
        yield [*map(paragraph, above), *texts.get(number, []), *map(paragraph, below)]
