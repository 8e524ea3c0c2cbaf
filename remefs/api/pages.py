"""Operations that give a page of the mount's `view/`."""

import errno
import json
import stat
from importlib.resources import files
from typing import Literal

from remefs.api.request import Request, no_file
from remefs.dream.report import REPORT
from remefs.errors import Unreadable
from remefs.index.graph import Edge
from remefs.index.reader import MAX_TEXT
from remefs.layout import holds_memory, is_under
from remefs.memory.citations import Citations
from remefs.notes.documents.convert import document_kind
from remefs.notes.encoding import one_line
from remefs.notes.quoting import inline, quoted
from remefs.vault.withholding import is_guarded

Kind = Literal["file", "folder", "other"] | None
LARGEST_PAGE = 256 << 20
_SHOWN = 100
_HOW = [files(__package__).joinpath(name).read_text("utf-8") for name in ("how_to_card.md", "how_to_dream.md")]


def kind(request: Request, path: str) -> Kind:
    """What is at a path of the vault."""
    if not (found := request.app.vault.folder.find(path) if is_listed(request, path) else None):
        return None
    return "folder" if stat.S_ISDIR(found.st_mode) else "file" if stat.S_ISREG(found.st_mode) else "other"


def is_listed(request: Request, path: str) -> bool:
    """The name of a folder that holds only withheld notes would tell of them."""
    access, folder = request.access, request.app.vault.folder
    if not access.lets_through(path):
        return False
    if not (access.withheld and is_guarded(request.sight, f"{path}/")) or any(
        is_under(f, path) for f in access.folders
    ):
        return True
    found = folder.find(path)
    return not (found and stat.S_ISDIR(found.st_mode)) or any(folder.walk(path, holds_memory))


def content(request: Request, path: str) -> bytes:
    """A file as it is, for the mount's `@above/`."""
    if kind(request, request.path(path)) != "file":
        raise no_file(path)
    with request.app.vault.folder.reader(path) as file:
        if len(data := file.read(LARGEST_PAGE + 1)) > LARGEST_PAGE:
            raise OSError(errno.EFBIG, "too large to show")
    return data


def unchanged(request: Request, text: str) -> str:
    """For a view's own words, which may quote what was typed, and so get the masks too."""
    return text


def status_page(request: Request, as_json: bool = False) -> str:
    if request.access.space:
        return _status_of_space(request, as_json=as_json)
    reporter, access, mask = request.whole.status_reporter, request.access, request.app.mask
    status = reporter.limited(request.app.engine, access) if access.folders else reporter.status()
    return status.json(mask) if as_json else mask(status.markdown())


def _status_of_space(request: Request, *, as_json: bool) -> str:
    """Counted from what the caller sees."""
    app, name = request.app, request.access.space.name
    counts = {
        "notes": app.engine.read(lambda store: len(store.catalog.signatures(""))),
        "uncaptured": sum(map(request.access.shows, app.capture_worker.pending()[0])),
        "proposals": len(proposal_names(request)),
    }
    if as_json:
        return json.dumps({"space": app.mask(name), **counts, "warnings": []}, ensure_ascii=False, indent=2) + "\n"
    return app.mask(
        f"# Status of the space {one_line(name)}\n\n- files, with those from above: {counts['notes']}\n"
        f"- sources not captured yet: {counts['uncaptured']}\n- proposals to review: {counts['proposals']}\n"
    )


def proposal_names(request: Request) -> list[str]:
    """A proposal may quote any note, so a caller from whom some are hidden is shown none."""
    return [] if request.access.folders else request.app.dream_runner.review.names()


def review_page(request: Request, names: list[str], as_json: bool = False) -> str:
    return request.app.dream_runner.reviews(names, as_json=as_json)


def dream_page(request: Request) -> str:
    folder = request.app.vault.folder
    if request.access.folders or not folder.find(REPORT):
        return "There is no dream's report to show.\n"
    return folder.read(REPORT).decode(errors="replace")


def pending_page(request: Request) -> str:
    app = request.app
    shows, problems = request.access.shows, app.capture_worker.problems
    waiting, extractive = app.capture_worker.pending()
    new = [
        f"{path} from line {line}" + (f" ({problems[path]})" if path in problems else "")
        for path, line in waiting.items()
        if shows(path)
    ]
    parts = ["# Pending", "## Not captured yet", _listed(new)]
    if rough := [path for path in extractive if shows(path)]:
        parts += ["## With extractive cards only", _listed(rough)]
    statements = [
        f"{unit.text[:300]} #{unit.kind} (since {unit.day}) {' '.join(cite.link for cite in unit.evidence)}"
        + ("" if unit.trusted else " (from a document or a tool)")
        for unit in ([] if request.access.folders else app.dream_runner.pending(_SHOWN))
    ]
    return "\n\n".join([*parts, "## Not dreamt yet", _listed(statements), *_HOW])


def _listed(items: list[str]) -> str:
    more = [f"and {len(items) - _SHOWN} more"] if len(items) > _SHOWN else []
    return "\n".join(f"- {one_line(item)}" for item in items[:_SHOWN] + more) or "(none)"


def links_page(request: Request, path: str) -> str:
    app = request.app
    citations = Citations(app.vault.folder, app.engine.reader)

    def leads_to(edge: Edge) -> str:
        if edge.target is None:
            return f"{edge.written} (broken: no such file)"
        lines, flaw = citations.follow(edge)
        if flaw:
            return f"{edge.target} (broken: {flaw})"
        return f"{edge.target}#L{lines[0]}-L{lines[1]}" if lines else edge.target

    outgoing, incoming = app.engine.links(path)
    forward = [f"- line {edge.line}: {one_line(leads_to(edge))}" for edge in outgoing]
    back = [f"- {one_line(edge.source)}#L{edge.line}" for edge in incoming]
    parts = [f"# Links of {one_line(path)}", "## Links", "\n".join(forward), "## Backlinks", "\n".join(back)]
    return "\n\n".join(part or "(none)" for part in parts) + "\n"


def text_page(request: Request, path: str) -> str:
    """A file as search reads it. Each passage follows the line number that hits and links give for it."""
    try:
        passages = request.app.engine.reader.note(path).passages
    except Unreadable as error:
        return f"{one_line(path)} has no text: {error}\n"
    lines, headings = [], tuple[str, ...]()
    for passage in passages:
        if passage.headings != headings and (headings := passage.headings):
            lines.append(f"{'#' * len(headings)} {inline(headings[-1])}")
        lines.append(f"L{passage.start_line}: {quoted(passage.text)}")
    if not document_kind(path) and (status := request.app.vault.folder.find(path)) and status.st_size > MAX_TEXT:
        lines.append(f"This shows only the file's first {MAX_TEXT >> 20} MiB.")
    return "\n\n".join(lines) + "\n"
