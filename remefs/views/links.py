"""`view/links/PATH`"""

from remefs.app.wiring import App
from remefs.index.graph import Edge
from remefs.memory.citations import Citations
from remefs.notes.encoding import one_line


def render_links(service: App, path: str) -> str:
    citations = Citations(service.vault.folder, service.engine.reader)

    def leads_to(edge: Edge) -> str:
        if edge.target is None:
            return f"{edge.written} (broken: no such file)"
        lines, flaw = citations.follow(edge)
        if flaw:
            return f"{edge.target} (broken: {flaw})"
        return f"{edge.target}#L{lines[0]}-L{lines[1]}" if lines else edge.target

    outgoing, incoming = service.engine.links(path)
    forward = [f"- line {edge.line}: {one_line(leads_to(edge))}" for edge in outgoing]
    back = [f"- {one_line(edge.source)}#L{edge.line}" for edge in incoming]
    parts = [f"# Links of {one_line(path)}", "## Links", "\n".join(forward), "## Backlinks", "\n".join(back)]
    return "\n\n".join(part or "(none)" for part in parts) + "\n"
