"""Operations that read notes and the links between them."""

import contextlib
import functools
import hashlib
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, NamedTuple, NotRequired

from annotated_types import Ge
from typing_extensions import TypedDict

from remefs.api.pages import is_listed, kind
from remefs.api.rendering import Block
from remefs.api.request import Request, no_file
from remefs.errors import NotFound, RemefsError, Unreadable
from remefs.index.graph import Edge
from remefs.layout import ABOVE, holds_memory, is_safe, join
from remefs.memory.citations import Citations
from remefs.notes.claims import FORGOTTEN, claims_in, holds_claims
from remefs.notes.documents.convert import document_kind
from remefs.notes.encoding import decode
from remefs.notes.header import read_header
from remefs.transcripts.records import is_json_lines
from remefs.vault.folder import ABSENT

LARGEST_TEXT = 2 << 20
_LARGEST_HELD, _LARGEST_READ = 32 << 20, 1 << 30
_MOST_ENTRIES, _QUOTED = 2000, 2000
Line = Annotated[int, Ge(1)]


class Reading(TypedDict):
    path: str
    text: str
    start_line: int
    end_line: int
    lines: int
    version: str | None
    """For `save`. None unless the text is the whole file as it is, with nothing masked or converted."""
    cut: NotRequired[str]
    """What is left out for its size, which asking for later lines would not give."""
    blocks: NotRequired[list[dict[str, Any]]]


class _Source(NamedTuple):
    lines: Iterable[str]
    whole: str | None = None
    masked: str | None = None
    goes_on: bool = False


class Links(TypedDict):
    claims: list[dict[str, Any]]
    links: list[dict[str, Any]]
    backlinks: list[dict[str, Any]]


class Listing(TypedDict):
    entries: list[dict[str, Any]]
    more: int


def version_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:24]


def read(
    request: Request, path: str, start_line: Line = 1, end_line: Line | None = None, rendered: bool = False
) -> Reading:
    """A file's lines, at most 2 MiB of them. A document comes as its text. `rendered` adds a tree to display."""
    reading = _read(request, path, start_line, end_line, rendered)
    if request.app.experience.watching:
        request.app.experience.opened(path, request.name, (start_line, reading["end_line"]))
    return reading


@contextlib.contextmanager
def _opened(request: Request, path: str) -> Iterator[_Source]:
    app = request.app
    try:
        with app.vault.folder.reader(request.path(path)) as file:
            head = file.read(8192)
            file.seek(0)
            if document_kind(path):
                yield _Source(_lines(app.mask(app.engine.reader.texts.read(path, file))))
            elif is_json_lines(path, head) and b"\0" not in head and _size(request, path) > LARGEST_TEXT:
                yield _Source(line.decode(errors="replace").rstrip("\r\n") for line in file)
            else:
                whole = decode(file.read(_LARGEST_HELD))
                # Masked before it is cut, since a key may run over several lines.
                yield _Source(_lines(masked := app.mask(whole)), whole, masked, bool(file.read(1)))
    except ABSENT:
        raise no_file(path) from None
    except Unreadable as error:
        raise RemefsError(f"{path} has no text: {error}") from None


def _read(
    request: Request, path: str, start_line: int = 1, end_line: int | None = None, rendered: bool = False
) -> Reading:
    app, shown, size, count = request.app, list[str](), 0, 0
    with _opened(request, path) as (lines, whole, masked, goes_on):
        for count, line in enumerate(lines, 1):
            if start_line <= count <= (end_line or count) and size < LARGEST_TEXT:
                shown.append(line)
                size += len(line) + 1
    fits = masked is not None and len(shown) == count and len(masked) <= LARGEST_TEXT
    text = masked or "" if fits else app.mask("".join(f"{line[:LARGEST_TEXT]}\n" for line in shown))
    version = version_of(text) if text == whole else None
    reading = Reading(
        path=path, text=text, start_line=start_line, end_line=start_line + len(shown) - 1, lines=count, version=version
    )
    if goes_on:
        reading["cut"] = f"only the first {_LARGEST_HELD >> 20} MiB of this file can be read here"
    elif shown and len(shown[-1]) > LARGEST_TEXT:
        reading["cut"] = f"line {reading['end_line']} is cut at {LARGEST_TEXT >> 20} MiB"
    if rendered:
        from remefs.api.rendering.files import render  # Slow to import.

        held = lines if isinstance(lines, list) else []
        # Half of a transcript's record cannot be parsed.
        part = text if held or size > _LARGEST_HELD else app.mask("".join(f"{line}\n" for line in shown))
        blocks = render(path, held, part, start_line, app.settings.zone, masked=bool(app.mask))
        # Masked again, since JSON's escapes hide a value from the mask.
        reading["blocks"] = _resolved(request, path, app.mask.within(blocks))
    return reading


def _resolved(request: Request, path: str, blocks: list[Block]) -> list[Block]:
    """Each link and embed gets the `path` of the file that it names, if the caller may see that."""
    from remefs.api.rendering.files import links_in

    if found := list(links_in(blocks)):
        names = {(link["written"], link["markdown"]) for link in found}
        request.wait_for_index()
        paths = request.app.engine.read(lambda store: {name: store.graph.target(path, *name) for name in names})
        for link in found:
            target = paths[link["written"], link.pop("markdown")]
            link["path"] = request.app.mask(target) if target and request.shows(target) else None
    return blocks


def browse(request: Request, folder: str = "") -> Listing:
    """The files and folders in a folder."""
    if folder and not (is_safe(folder) and holds_memory(folder) and is_listed(request, folder)):
        raise NotFound(f"there is no folder {folder[:200]!r} in the vault")
    if kind(request, folder) != "folder":
        raise NotFound(f"there is no folder {folder[:200]!r} in the vault")
    entries = []
    for entry in request.app.vault.folder.entries(folder):
        path = join(folder, entry.name)
        if entry.is_dir(follow_symlinks=False) and holds_memory(path) and is_listed(request, path):
            entries.append({"path": path, "folder": True})
        elif entry.is_file(follow_symlinks=False) and request.shows(path) and not entry.name.startswith("."):
            entries.append({"path": path, "folder": False})
    if folder in request.sight.tops()[:-1] and request.access.lets_through(above := join(folder, ABOVE)):
        entries.append({"path": above, "folder": True})
    entries.sort(key=lambda entry: (not entry["folder"], entry["path"]))
    return Listing(entries=entries[:_MOST_ENTRIES], more=max(0, len(entries) - _MOST_ENTRIES))


def links(request: Request, path: str, start_line: Line = 1, end_line: Line | None = None) -> Links:
    """A note's claims, the links on those lines with the words that they cite, and the links to it."""
    app, lines = request.app, list[str]()
    if holds_claims(path) and not document_kind(path):
        with _opened(request, path) as source:
            lines = list(source.lines)
    elif kind(request, request.path(path)) != "file":
        raise no_file(path)
    outgoing, incoming = app.engine.links(path)
    outgoing = [edge for edge in outgoing if start_line <= edge.line <= (end_line or edge.line)]
    claims = [
        {"line": n, "id": c.id, "text": c.text, "kind": c.kind, "tags": list(c.tags), "status": c.status}
        | {"since": c.since and str(c.since), "until": c.until and str(c.until), "owner": c.owner}
        | {"confidence": c.confidence, "trusted": c.trusted, "forgotten": FORGOTTEN in c.tags}
        for n, c in claims_in(lines, read_header(lines).lines)
    ]
    back = [{"path": edge.source, "line": edge.line} for edge in incoming if request.shows(edge.source)]
    return Links(claims=claims, links=describe_links(request, outgoing), backlinks=back)


def describe_links(request: Request, edges: list[Edge]) -> list[dict[str, Any]]:
    """Where each leads now, and the words there."""
    app = request.app
    citations = Citations(app.vault.folder, app.engine.reader)

    @functools.cache
    def quoted(target: str, span: tuple[int, int]) -> str:
        words = app.mask(citations.quote(target, span))
        return words if len(words) <= _QUOTED else words[: _QUOTED - 1] + "…"

    def described(edge: Edge) -> dict[str, Any]:
        target = edge.target if edge.target and request.shows(edge.target) else None
        span, flaw = citations.follow(edge) if target else (None, "no such file")
        quote = quoted(target, span) if target and span else ""
        about = {"line": edge.line, "written": edge.written, "anchor": edge.anchor, "path": target}
        cited = {"start_line": span and span[0], "end_line": span and span[1], "quote": quote}
        return about | {"broken": flaw or None} | cited

    # File by file, so that each is read once.
    found = {edge: described(edge) for edge in sorted(edges, key=lambda edge: edge.target or "")}
    return [found[edge] for edge in edges]


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _size(request: Request, path: str) -> int:
    if (size := request.app.vault.folder.stat(path).st_size) > _LARGEST_READ:
        raise RemefsError(f"{path} is over {_LARGEST_READ >> 20} MiB; read it in the vault's folder")
    return size
