"""Where to look next from a hit: its evidence, the notes nearest to it, and its outline."""

from collections import Counter

from remefs.index.graph import Edge, Graph
from remefs.index.scope import Scope
from remefs.layout import EVIDENCE, is_in, split_base
from remefs.notes.encoding import one_line
from remefs.search.reply import Hit

_MOST = 3
_LONG_NOTE = 200


def with_leads(graph: Graph, scope: Scope, hits: list[Hit]) -> list[Hit]:
    """Hold the store's lock."""
    counts = Counter(hit.path for hit in hits)
    incoming = {path: graph.incoming(path, 2 * _MOST, admits=scope.access.shows) for path in counts}
    alone = {path for path, count in counts.items() if count > 1 and not (incoming[path] or graph.outgoing(path, 1))}
    return [hit if hit.path in alone else _with_leads(graph, scope, hit, incoming[hit.path]) for hit in hits]


def _with_leads(graph: Graph, scope: Scope, hit: Hit, incoming: list[Edge]) -> Hit:
    lines = range(hit.start_line, hit.end_line + 1)
    edges = graph.outgoing(hit.path, 40, (hit.start_line - 20, hit.end_line + 20))
    if len(edges) == 40:  # The lines above it may have used them all up.
        edges = list(dict.fromkeys(graph.outgoing(hit.path, 200, (hit.start_line, hit.end_line)) + edges))
    edges = [edge for edge in edges if edge.target and edge.target != hit.path and scope.access.shows(edge.target)]
    cited = [edge for edge in edges if edge.line in lines and is_in(split_base(edge.target or "")[1], *EVIDENCE)]
    near = [e.target or "" for e in sorted(edges, key=lambda e: abs(e.line - hit.start_line)) if e not in cited]
    near += [edge.source for edge in incoming]
    return hit._replace(
        evidence=tuple(dict.fromkeys(f"{edge.target}#{edge.anchor}".rstrip("#") for edge in cited)),
        links=tuple(dict.fromkeys(path for path in near if path != hit.path))[:_MOST],
    )


def further_reading(hits: list[Hit]) -> str:
    """One line, for the best hit. Evidence is left out, since its links stand in the hit's text."""
    shown = {hit.path for hit in hits}
    paths = [path for path in hits[0].links if path not in shown]
    if hits[0].end_line > _LONG_NOTE:
        paths.append(f"view/outline/{hits[0].path}")
    return f"Read next: {', '.join(map(one_line, paths))}" if paths else ""
