"""`view/links/PATH`"""

import functools

from remefs.errors import Unreadable
from remefs.index.graph import Edge
from remefs.notes.anchors import locate
from remefs.notes.encoding import one_line
from remefs.notes.note import Note
from remefs.service.service import Service


def render_links(service: Service, path: str) -> str:
    @functools.lru_cache(16)
    def note(target: str) -> Note | None:
        try:
            return service.read_note(target)
        except (OSError, Unreadable):
            return None

    def leads_to(edge: Edge) -> str:
        if edge.target is None:
            return f"{edge.written} (broken: no such file)"
        if not edge.anchor or not (target := note(edge.target)):
            return edge.target
        lines = locate(target, edge.anchor)
        return f"{edge.target}#L{lines[0]}-L{lines[1]}" if lines else f"{edge.target} (broken: no #{edge.anchor})"

    outgoing, incoming = service.finder.links(path)
    forward = [f"- line {edge.line}: {one_line(leads_to(edge))}" for edge in outgoing]
    back = [f"- {one_line(edge.source)}#L{edge.line}" for edge in incoming]
    parts = [f"# Links of {one_line(path)}", "## Links", "\n".join(forward), "## Backlinks", "\n".join(back)]
    return "\n\n".join(part or "(none)" for part in parts) + "\n"
