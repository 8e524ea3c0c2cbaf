"""The operation that gives the links between notes, for a picture of them."""

from collections.abc import Iterable
from functools import cache
from itertools import islice, zip_longest
from typing import Annotated

from annotated_types import Interval
from typing_extensions import TypedDict

from remefs.api.request import Request, no_file
from remefs.index.store import Store


class Graph(TypedDict):
    nodes: list[str]
    edges: list[tuple[str, str]]
    more: int
    """How many of the notes that link to or from `around` did not fit."""


def graph(request: Request, around: str = "", limit: Annotated[int, Interval(ge=1, le=500)] = 120) -> Graph:
    """Notes and the links between them, outward from one note, or else from the notes with most links."""
    if around and not request.app.vault.folder.find(request.path(around)):
        raise no_file(around)

    def shown(paths: Iterable[str | None], but: str) -> list[str]:
        return [path for path in dict.fromkeys(paths) if path and path != but and request.shows(path)]

    def walk(store: Store) -> Graph:
        @cache
        def targets(path: str) -> list[str]:
            return shown((edge.target for edge in store.graph.outgoing(path)), path)

        def neighbours(path: str) -> list[str]:
            """Links and backlinks by turns, so that neither crowds the other out."""
            sources = shown((edge.source for edge in store.graph.incoming(path)), path)
            return shown((other for pair in zip_longest(targets(path), sources) for other in pair), path)

        starts = iter([around]) if around else filter(request.shows, store.graph.busiest(-1))
        nodes = dict[str, None]()
        while len(nodes) < limit and (waiting := list(islice(starts, max(1, (limit - len(nodes)) // 3)))):
            nodes |= dict.fromkeys(waiting := [path for path in waiting if path not in nodes])
            for path in waiting:
                if room := limit - len(nodes):
                    new = [other for other in neighbours(path) if other not in nodes][:room]
                    nodes |= dict.fromkeys(new)
                    waiting.extend(new)
        edges = [(path, other) for path in nodes for other in targets(path) if other in nodes]
        return Graph(nodes=list(nodes), edges=edges, more=len(set(neighbours(around)) - set(nodes)) if around else 0)

    return request.app.engine.read(walk)
