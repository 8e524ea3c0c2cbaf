"""PDF."""

from collections.abc import Iterator

from remefs.errors import Unreadable
from remefs.notes.documents import SCANS
from remefs.notes.documents.markdown import paragraph

_SENTENCE_ENDS = tuple(".!?:。！？：")


def read_pdf(data: bytes) -> Iterator[str]:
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
            yield paragraph(text)
            text = ""
    yield paragraph(text)
