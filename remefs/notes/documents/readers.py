"""One reader for each format. Run as a program, it turns the document on standard input into Markdown."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from datetime import datetime, time
from typing import Any

from remefs.errors import Unreadable, cause
from remefs.notes.documents import SCANS
from remefs.notes.encoding import decode
from remefs.notes.tables import labelled
from remefs.worker import Worker

REFUSED = 3
_LOCKED_OFFICE_FILE = b"\xd0\xcf\x11\xe0"
_MOST_TEXT = 16 << 20
_HTML_BLOCKS = (
    "p div li tr br hr pre blockquote section article dt dd figcaption caption header footer main aside address"
    " summary option label button"
).split()
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_WORD_MARKS = {f"{_WORD}{name}": " " for name in ("p", "tab", "br", "cr")} | {f"{_WORD}noBreakHyphen": "-"}
_WORD_EXTRAS = ("/footnotes", "/endnotes", "/header", "/footer")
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
    found, scans = False, []
    for number, page in enumerate(document, 1):
        lines = page.get_textpage().get_text_range().replace("\ufffe", "").splitlines()
        if any(map(str.strip, lines)):
            found = True
            yield f"# Page {number}"
            yield from _paragraphs_of(lines)
        elif any(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])):
            scans.append(number)
        page.close()
    if not found:
        raise Unreadable("a scan with no text in it; run it through OCR")
    if scans:
        more = f" and {len(scans) - 10} more" if len(scans) > 10 else ""
        yield f"{SCANS}{', '.join(map(str, scans[:10]))}{more} -->"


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
    """python-docx's own `text` leaves out tracked insertions, form fields, text boxes and nested tables."""
    import docx
    import docx.oxml

    document = docx.Document(io.BytesIO(data))
    styles = {style.style_id: style.name or "" for style in document.styles}

    def read(parent: Any) -> Iterator[str]:
        for part in _word_parts(parent, "p", "tbl"):
            if part.tag == f"{_WORD}tbl":
                yield from _table(map(_word_cells, _word_parts(part, "tr")))
                continue
            level, text = re.fullmatch(r"Heading ([1-6])|Title", styles.get(part.style, "")), _paragraph(_words(part))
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
        if isinstance(value, datetime) and value.time() == time.min:
            return str(value.date())
        return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)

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


def _limit_memory(memory: int) -> None:
    """macOS refuses the limit, so there a thread watches what is in use."""
    import resource

    def watch() -> float:
        unit = 1 if sys.platform == "darwin" else 1024
        if resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit <= memory:
            return 0.02
        print(_too_much(memory), file=sys.stderr, flush=True)
        os._exit(REFUSED)

    try:
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    except (ValueError, OSError):
        Worker("memory", watch).start()


def _too_much(memory: int) -> str:
    return f"reading it takes over {memory >> 20} MiB of memory"


def main(kind: str, memory: int) -> int:
    _limit_memory(memory)
    try:
        data = sys.stdin.buffer.read()
        if data.startswith(_LOCKED_OFFICE_FILE):
            raise Unreadable("locked with a password, or in an old Office format")
        size = 0
        for paragraph in filter(None, READERS[kind](data)):
            if (size := size + sys.stdout.buffer.write(paragraph.encode(errors="replace") + b"\n\n")) > _MOST_TEXT:
                raise Unreadable(f"it holds over {_MOST_TEXT >> 20} MiB of text")
        return 0
    except Unreadable as error:
        reason = str(error)
    except MemoryError:
        reason = _too_much(memory)
    except ImportError as error:
        reason = f"its reader cannot be loaded ({cause(error)})"
    except Exception as error:  # Each library has errors of its own for a broken file.
        reason = f"not a valid {kind.upper()} file ({cause(error)})"
    print(reason, file=sys.stderr)
    return REFUSED


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], int(sys.argv[2])))
