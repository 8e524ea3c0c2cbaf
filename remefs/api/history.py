"""Operations that read a vault's history, and take changes back."""

import difflib
import errno
import itertools
import json
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Annotated, Any

from annotated_types import Interval
from typing_extensions import TypedDict

from remefs.api.moving import Relinker, destinations, plan_move
from remefs.api.pages import LARGEST_PAGE, Kind
from remefs.api.request import Request
from remefs.api.searching import Text
from remefs.api.summaries import DECISION, UNDO, Summaries
from remefs.errors import NotAllowed, NotFound, RemefsError
from remefs.journal import report
from remefs.journal.archive import Archive
from remefs.journal.history import Changes, Step
from remefs.journal.versions import Stamp
from remefs.journal.waiting import waiting_for_writers
from remefs.layout import MARKER, is_safe
from remefs.notes.encoding import decode, one_line
from remefs.notes.moments import parse_moment

_FILES_DIFFED, _DIFF_LINES = 20, 200
_VERSIONS_SHOWN = 100


class History(TypedDict):
    changes: list[dict[str, Any]]


class Diffs(TypedDict):
    files: list[dict[str, str]]
    more: int


def history(request: Request, path: str = "", limit: Annotated[int, Interval(ge=1, le=500)] = 50) -> History:
    """The latest changes at or under a path, newest first. Each `summary` tells of the whole change."""
    if path and not (is_safe(path) and request.access.lets_through(path)):
        raise NotFound(f"{path[:200]} has no history")
    archive = request.past()

    def steps_of(change: str) -> list[Step]:
        if request.access.folders:
            return _steps(request, archive, change)
        return list(map(archive.history.step, archive.journal.select("change = ? ORDER BY n", change)))

    summaries = Summaries(archive.history, steps_of, request.shows, request.app.mask)

    def told(changes: Changes) -> Iterator[dict[str, Any]]:
        for stamp, steps in changes:
            shown = [step for step in steps if request.shows(step.version.path)]
            # A rejection and its undo change no note, and can still be undone.
            marked = not request.access.folders and (DECISION.search(stamp.program) or UNDO.search(stamp.program))
            if (shown or marked) and (summary := summaries.of(steps_of(stamp.change) if path else steps)):
                yield _entry(stamp, shown) | {"summary": summary, "timestamp": stamp.time}

    asked = limit
    while True:  # Changes to remefs's own files are left out, and do not count.
        changes = _changes(request, path, None, asked)
        with archive.explaining():
            entries = list(itertools.islice(told(changes), limit))
        if len(entries) == limit or len(changes) < asked:
            return History(changes=entries)
        asked *= 2


def diff(request: Request, change: str) -> Diffs:
    """What one change did to each file."""
    (past := request.past()).catch_up()
    steps = [step for step in _steps(request, past, change) if request.shows(step.version.path)]
    if not steps:
        raise NotFound(f"there is no change {change[:40]!r} to a note")
    with request.app.archive.explaining():
        files = [{"path": s.version.path, "action": s.action, "diff": _diff(request, s)} for s in steps[:_FILES_DIFFED]]
    return Diffs(files=files, more=len(steps) - len(files))


def undo(request: Request, change: str) -> Text:
    """Take a change back. That is a change too."""
    (past := request.past()).catch_up()
    archive, steps = request.app.archive, _steps(request, past, change)
    with archive.explaining():  # A rejection changes only the dream's own files, which no view shows.
        if not (steps or (not request.access.folders and archive.journal.select("change = ?", change))):
            raise NotFound(f"there is no change {change[:40]!r}")
    by = request.by._replace(program=f"{request.by.program}: undo {change}")  # So that history can say what it was.
    done = revert(replace(request, caller=request.caller._replace(by=by)), [change, change], None, dry_run=False)
    return Text(text="".join(f"{line}\n" for line in done if request.shows(line.partition(" ")[2])))


def revert(request: Request, names: list[str], since: str | None, dry_run: bool) -> list[str]:
    """`remefs undo`. `names` are the readings of what the user named, if anything. Says what was done to each file."""
    archive, seen, access = request.app.archive, request.past(), request.access

    def refuse_hidden(paths: Iterable[str]) -> None:
        paths = set(paths)
        if access.space and MARKER in paths:
            raise NotAllowed("that change made this space, and cannot be undone from inside it")
        if access.folders and not all(access.shows(path) and seen.history.is_file(path) for path in paths):
            raise NotAllowed(
                "that change reaches outside the folders that this caller may see, and is undone only whole"
            )

    with waiting_for_writers(archive, request.by):
        archive.recorder.flush()
        if names:  # Refused before it is planned too, since a plan that fails names the file that stood in its way.
            refuse_hidden(version.path for version in archive.journal.select("change = ?", names[0]))
        if since is not None:
            edits = archive.undo.since(parse_moment(since, time.time(), end_of_day=False), names[-1] if names else "")
        else:
            edits = archive.undo.named(*names) if names else archive.undo.last()
        if not edits:
            raise RemefsError("there is nothing to undo: the files are as they were")
        refuse_hidden(edit.path for edit in edits)
        if not dry_run:
            archive.checkout.commit(edits, request.by)
    return [f"{'restored' if edit.content.digest else 'removed'} {edit.path}" for edit in edits]


def log(request: Request, path: str, since: str | None, limit: int, diffs: bool, as_json: bool) -> str:
    if as_json:
        entries = [_entry(*change) for change in _changes(request, path, since, limit)]
        return json.dumps({"changes": entries}, ensure_ascii=False, indent=2) + "\n"
    past, changes = request.past().history, _changes(request, path, since, limit)
    with request.app.archive.explaining():
        return report.render_changes(past, changes, diffs=diffs or past.is_file(path))


def move(request: Request, old: str, new: str) -> dict[str, Any]:
    archive, moves = request.app.archive, destinations(request.app.vault.folder, old, new)
    relinker = request.app.engine.read(lambda store: Relinker(store.graph, moves))
    with waiting_for_writers(archive, request.by):
        archive.recorder.flush()
        edits, unmended = plan_move(archive.checkout, relinker, moves)
        archive.checkout.commit(edits, request.by)
    return {"moved": moves, "mended": [e.path for e in edits if e.read and e.content.digest], "unmended": unmended}


def history_page(request: Request, path: str) -> str:
    return f"# History of {one_line(path)}\n\n{log(request, path, None, _VERSIONS_SHOWN, diffs=True, as_json=False)}"


def has_history(request: Request, path: str) -> bool:
    request.app.archive.catch_up()
    return request.past().history.is_file(path)


def past_kind(request: Request, path: str, moment: float | None = None) -> Kind:
    """What was at a path then, or at any time."""
    archive, past = request.app.archive, request.past().history
    if not request.access.lets_through(path):
        return None
    archive.catch_up(path)
    with archive.explaining():
        if past.is_file(path) if moment is None else past.file_at(path, moment):
            return "file"
        return "folder" if (past.is_folder(path) if moment is None else past.was_folder(path, moment)) else None


def past_names(request: Request, path: str, moment: float) -> list[str]:
    past = request.past().history
    with request.app.archive.explaining():
        versions = past.at(path, moment)
    inside = (name for name, version in versions.items() if version.digest and request.access.shows(name))
    return sorted({name[len(path) :].lstrip("/").partition("/")[0] for name in inside})


def past_content(request: Request, path: str, moment: float) -> bytes:
    past = request.past().history
    with request.app.archive.explaining():
        version = past.file_at(path, moment) if request.access.shows(path) else None
    if not version:
        raise NotFound(f"there was no {path} then")
    if version.size > LARGEST_PAGE:
        raise OSError(errno.EFBIG, "too large to show; restore it with remefs undo")
    with request.app.archive.explaining():
        return request.app.archive.journal.contents.read(version.digest or "")


def _changes(request: Request, path: str, since: str | None, limit: int) -> Changes:
    archive, start = request.past(), 0.0 if since is None else parse_moment(since, time.time(), end_of_day=False)
    with archive.explaining():
        archive.catch_up()
        if not (archive.history.is_folder(path) or archive.history.is_file(path)):
            raise NotFound(f"{path[:200]} has no history")
        changes = archive.history.changes(path, start, limit)
        if request.access.folders:
            changes = [(stamp, _shown(request, archive, steps)) for stamp, steps in changes]
    return [(stamp, steps) for stamp, steps in changes if steps]


def _entry(stamp: Stamp, steps: list[Step]) -> dict[str, Any]:
    files = [{"path": step.version.path, "action": step.action} for step in steps]
    return stamp._asdict() | {"time": report.moment(stamp.time), "files": files}


def _steps(request: Request, archive: Archive, change: str) -> list[Step]:
    """What one change did to the files that are shown."""
    with archive.explaining():
        versions = archive.journal.select("change = ? ORDER BY n", change)
        return _shown(request, archive, map(archive.history.step, versions))


def _shown(request: Request, archive: Archive, steps: Iterable[Step]) -> list[Step]:
    """A move from or to a hidden folder shows as a creation or a deletion."""

    def veiled(step: Step) -> Step:
        link = step.version.link
        other = archive.journal.version(link) if link else None
        if not link or (request.access.shows(other.path) if other else not request.access.limited):
            return step
        return Step(step.version._replace(link=None), None if step.version.digest else step.before)

    return [veiled(step) for step in steps if request.access.shows(step.version.path)]


def _diff(request: Request, step: Step) -> str:
    mask, archive = request.app.mask, request.app.archive
    lines = report.diff_lines(archive.history, step)
    if mask and lines and lines[0].startswith("@@"):
        # A hunk may hold a few lines of a key, which the mask knows only as a whole.
        read = archive.journal.contents.read
        texts = (decode(read(v.digest)) if v and v.digest else "" for v in (step.before, step.version))
        old, new = (mask(text).splitlines() for text in texts)
        lines = [line[:2000] for line in difflib.unified_diff(old, new, lineterm="", n=2)][2:]
        if len(lines) > _DIFF_LINES:
            lines[_DIFF_LINES:] = [f"@@ and {len(lines) - _DIFF_LINES} more lines @@"]
    return "\n".join(lines)
