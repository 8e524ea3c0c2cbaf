"""`view/text/PATH`"""

from remefs.app.wiring import App
from remefs.errors import Unreadable
from remefs.index.reader import MAX_TEXT
from remefs.notes.documents.convert import document_kind
from remefs.notes.encoding import one_line
from remefs.notes.quoting import inline, quoted


def render_text(service: App, path: str) -> str:
    """A file as search reads it. Each passage follows the line number that hits and links give for it."""
    try:
        passages = service.read_note(path).passages
    except Unreadable as error:
        return f"{one_line(path)} has no text: {error}\n"
    lines, headings = [], tuple[str, ...]()
    for passage in passages:
        if passage.headings != headings and (headings := passage.headings):
            lines.append(f"{'#' * len(headings)} {inline(headings[-1])}")
        lines.append(f"L{passage.start_line}: {quoted(passage.text)}")
    if not document_kind(path) and (status := service.vault.folder.find(path)) and status.st_size > MAX_TEXT:
        lines.append(f"This shows only the file's first {MAX_TEXT >> 20} MiB.")
    return "\n\n".join(lines) + "\n"
