"""Operations that read a vault's history, and take changes back."""

import difflib
import errno
import json
import re
from typing import Annotated, Any

from annotated_types import Interval
from typing_extensions import TypedDict

from remefs.api.moving import Relinker, destinations, plan_move
from remefs.api.pages import Kind
from remefs.api.request import Request
from remefs.api.searching import Text
from remefs.errors import NotFound
from remefs.journal.history import Step
from remefs.journal.report import diff_lines
from remefs.journal.waiting import waiting_for_writers
from remefs.layout import is_safe
from remefs.notes.encoding import decode, one_line

_FILES_DIFFED, _DIFF_LINES = 20, 200
_VERSIONS_SHOWN, _LARGEST_PAGE = 100, 256 << 20
_REJECTION = re.compile(r": reject r[0-9a-f]{12}$")


class History(TypedDict):
    changes: list[dict[str, Any]]


class Diffs(TypedDict):
    files: list[dict[str, str]]
    more: int


def history(request: Request, path: str = "", limit: Annotated[int, Interval(ge=1, le=500)] = 50) -> History:
    """The latest changes at or under a path, newest first."""
    if path and not (is_safe(path) and request.access.lets_through(path)):
        raise NotFound(f"{path[:200]} has no history")
    changes = request.past.log_entries(path, None, limit)
    for change in changes:
        change["files"] = [file for file in change["files"] if request.shows(file["path"])]
    # A rejection changes no note, and can still be undone.
    kept = [c for c in changes if c["files"] or (_REJECTION.search(c["program"]) and not request.access.folders)]
    return History(changes=kept)


def diff(request: Request, change: str) -> Diffs:
    """What one change did to each file."""
    past = request.past
    steps = [step for step in past.steps(change) if request.shows(step.version.path)]
    if not steps:
        raise NotFound(f"there is no change {change[:40]!r} to a note")
    with past.explaining():
        files = [
            {
                "path": step.version.path,
                "action": step.action,
                "diff": _diff(request, step),
            }
            for step in steps[:_FILES_DIFFED]
        ]
    return Diffs(files=files, more=len(steps) - len(files))


def undo(request: Request, change: str) -> Text:
    """Take a change back. That is a change too."""
    past = request.past
    with past.explaining():  # A rejection changes only the dream's own files, which no view shows.
        known = past.steps(change) or (not request.access.folders and past.history.journal.select("change = ?", change))
    if not known:
        raise NotFound(f"there is no change {change[:40]!r}")
    done = past.undo([change, change], None, request.by, dry_run=False)
    return Text(text="".join(f"{line}\n" for line in done if request.shows(line.partition(" ")[2])))


def log(request: Request, path: str, since: str | None, limit: int, diffs: bool, as_json: bool) -> str:
    past = request.past
    if as_json:
        return json.dumps({"changes": past.log_entries(path, since, limit)}, ensure_ascii=False, indent=2) + "\n"
    return past.log(path, since, limit, diffs=diffs or not past.history.is_folder(path))


def revert(request: Request, names: list[str], since: str | None, dry_run: bool) -> list[str]:
    """`remefs undo`, which also takes a path or a time."""
    return request.past.undo(names, since, request.by, dry_run=dry_run)


def move(request: Request, old: str, new: str) -> dict[str, Any]:
    archive, moves = request.app.archive, destinations(request.app.vault.folder, old, new)
    relinker = request.app.engine.read(lambda store: Relinker(store.graph, moves))
    with waiting_for_writers(archive, request.by):
        archive.recorder.flush()
        edits, unmended = plan_move(archive.checkout, relinker, moves)
        archive.checkout.commit(edits, request.by)
    return {"moved": moves, "mended": [e.path for e in edits if e.read and e.content.digest], "unmended": unmended}


def history_page(request: Request, path: str) -> str:
    return f"# History of {one_line(path)}\n\n{request.past.log(path, None, _VERSIONS_SHOWN, diffs=True)}"


def has_history(request: Request, path: str) -> bool:
    request.app.archive.catch_up()
    return request.app.archive.history.is_file(path)


def past_kind(request: Request, path: str, moment: float | None = None) -> Kind:
    """What was at a path then, or at any time."""
    archive, past = request.app.archive, request.app.archive.history
    if not request.access.lets_through(path):
        return None
    archive.catch_up(path)
    with archive.explaining():
        if past.is_file(path) if moment is None else past.file_at(path, moment):
            return "file"
        return "folder" if (past.is_folder(path) if moment is None else past.was_folder(path, moment)) else None


def past_names(request: Request, path: str, moment: float) -> list[str]:
    with request.app.archive.explaining():
        versions = request.app.archive.history.at(path, moment)
    inside = (name for name, version in versions.items() if version.digest and request.access.shows(name))
    return sorted({name[len(path) :].lstrip("/").partition("/")[0] for name in inside})


def past_content(request: Request, path: str, moment: float) -> bytes:
    with request.app.archive.explaining():
        version = request.app.archive.history.file_at(path, moment) if request.access.shows(path) else None
    if not version:
        raise NotFound(f"there was no {path} then")
    if version.size > _LARGEST_PAGE:
        raise OSError(errno.EFBIG, "too large to show; restore it with remefs undo")
    return request.past.read(version)


def _diff(request: Request, step: Step) -> str:
    mask, lines = request.app.mask, diff_lines(request.past.history, step)
    if mask and lines and lines[0].startswith("@@"):
        # A hunk may hold a few lines of a key, which the mask knows only as a whole.
        texts = (decode(request.past.read(v)) if v and v.digest else "" for v in (step.before, step.version))
        old, new = (mask(text).splitlines() for text in texts)
        lines = [line[:2000] for line in difflib.unified_diff(old, new, lineterm="", n=2)][2:]
        if len(lines) > _DIFF_LINES:
            lines[_DIFF_LINES:] = [f"@@ and {len(lines) - _DIFF_LINES} more lines @@"]
    return "\n".join(lines)
