"""One reader for each format. Run as a program, it turns the document on standard input into Markdown."""

import io
import re
import sys
from collections.abc import Callable, Iterator
from datetime import datetime, time
from typing import Any

from remefs.errors import Unreadable, cause
from remefs.notes.encoding import decode
from remefs.notes.tables import labelled

REFUSED = 3
_LOCKED_OFFICE_FILE = b"\xd0\xcf\x11\xe0"
_HTML_BLOCKS = "p div li tr br pre blockquote section article dt dd figcaption caption".split()
_SENTENCE_ENDS = tuple(".!?:。！？：")


def _paragraph(text: str) -> str:
    """A document's own text must not pass for a heading or a fence."""
    return re.sub(r"^(?=#|```|~~~|---|===)", r"\\", " ".join(text.split()))


def _table(rows: Any) -> Iterator[str]:
    return (_paragraph(text) for _, _, text in labelled((0, 0, list(cells)) for cells in rows))


def _pdf(data: bytes) -> Iterator[str]:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        raise Unreadable("locked with a password" if "password" in str(error).lower() else "not a valid PDF") from None
    found = False
    for number, page in enumerate(document, 1):
        lines = page.get_textpage().get_text_range().replace("\ufffe", "").splitlines()
        if any(map(str.strip, lines)):
            found = True
            yield f"# Page {number}"
            yield from _paragraphs_of(lines)
        page.close()
    if not found:
        raise Unreadable("a scan with no text in it; run it through OCR")


def _paragraphs_of(lines: list[str]) -> Iterator[str]:
    """A PDF has only lines. A paragraph ends with a short one."""
    width, text = max(map(len, lines)), ""
    for line in map(str.strip, lines):
        text += ("" if line[:1] >= "\u2e80" and text[-1:] >= "\u2e80" else " ") + line
        if len(line) < (0.85 if line.endswith(_SENTENCE_ENDS) else 0.5) * width:
            yield _paragraph(text)
            text = ""
    yield _paragraph(text)


def _docx(data: bytes) -> Iterator[str]:
    import docx
    import docx.table

    for part in docx.Document(io.BytesIO(data)).iter_inner_content():
        if isinstance(part, docx.table.Table):
            yield from _table((cell.text for cell in row.cells) for row in part.rows)
            continue
        level = re.fullmatch(r"Heading ([1-6])|Title", (part.style.name if part.style else None) or "")
        yield (
            f"{'#' * int(level[1] or 1)} {_paragraph(part.text)}"
            if level and part.text.strip()
            else _paragraph(part.text)
        )


def _pptx(data: bytes) -> Iterator[str]:
    import pptx

    def read(shapes: Any) -> Iterator[str]:
        for shape in shapes:
            if shape.has_text_frame:
                yield from (_paragraph(paragraph.text) for paragraph in shape.text_frame.paragraphs)
            elif getattr(shape, "has_table", False):
                yield from _table((cell.text for cell in row.cells) for row in shape.table.rows)
            yield from read(getattr(shape, "shapes", ()))

    for number, slide in enumerate(pptx.Presentation(io.BytesIO(data)).slides, 1):
        yield f"# Slide {number}"
        yield from read(slide.shapes)
        if slide.has_notes_slide and slide.notes_slide.notes_text_frame:
            yield _paragraph(slide.notes_slide.notes_text_frame.text)


def _xlsx(data: bytes) -> Iterator[str]:
    import openpyxl

    def shown(value: Any) -> str:
        return (
            ""
            if value is None
            else str(value.date() if isinstance(value, datetime) and value.time() == time.min else value)
        )

    for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # Some programs write the wrong ones.
        yield f"# Sheet {_paragraph(sheet.title)}"
        yield from _table(map(shown, row) for row in sheet.iter_rows(values_only=True))


def _html(data: bytes) -> Iterator[str]:
    from bs4 import BeautifulSoup

    page = BeautifulSoup(decode(data), "html.parser")
    for tag in page(["script", "style", "template", "noscript", "nav", "svg"]):
        tag.extract()
    for tag in page(["td", "th"]):
        tag.append(" ")
    for tag in page([*_HTML_BLOCKS, "title", "h1", "h2", "h3", "h4", "h5", "h6"]):
        tag.insert(0, "\0" + "\1" * (int(tag.name[1]) if re.fullmatch(r"h\d", tag.name) else 0))
        tag.append("\0")
    for block in page.get_text().split("\0"):
        level, text = len(block) - len(block.lstrip("\1")), _paragraph(block.lstrip("\1"))
        yield f"{'#' * level} {text}" if level and text else text


READERS: dict[str, Callable[[bytes], Iterator[str]]] = {
    "pdf": _pdf,
    "docx": _docx,
    "pptx": _pptx,
    "xlsx": _xlsx,
    "html": _html,
}


def main(kind: str, memory: int) -> int:
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    try:
        data = sys.stdin.buffer.read()
        if data.startswith(_LOCKED_OFFICE_FILE):
            raise Unreadable("locked with a password, or in an old Office format")
        for paragraph in filter(None, READERS[kind](data)):
            sys.stdout.buffer.write(paragraph.encode(errors="replace") + b"\n\n")
        return 0
    except Unreadable as error:
        reason = str(error)
    except MemoryError:
        reason = f"reading it takes over {memory >> 20} MiB of memory"
    except Exception as error:  # Each library has errors of its own for a broken file.
        reason = f"not a valid {kind.upper()} file ({cause(error)})"
    print(reason, file=sys.stderr)
    return REFUSED


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], int(sys.argv[2])))
