"""`view/text/PATH`"""

from remefs.errors import Unreadable
from remefs.notes.encoding import one_line
from remefs.service.service import Service


def render_text(service: Service, path: str) -> str:
    """A file as search reads it. Each passage follows the line number that hits and links give for it."""
    try:
        passages = service.read_note(path).passages
    except Unreadable as error:
        return f"{one_line(path)} has no text: {error}\n"
    lines, headings = [], tuple[str, ...]()
    for passage in passages:
        if passage.headings != headings and (headings := passage.headings):
            lines.append(f"{'#' * len(headings)} {headings[-1]}")
        lines.append(f"L{passage.start_line}: {passage.text}")
    return "\n\n".join(lines) + "\n"
