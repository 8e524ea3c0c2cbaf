"""Operations on history, review and the dream."""

import dataclasses
import difflib
import json
import re
from typing import Annotated, Any

from pydantic import Field
from typing_extensions import TypedDict

from remefs.api.request import Request
from remefs.api.searching import Text
from remefs.errors import NotFound, RemefsError
from remefs.journal.history import Step
from remefs.journal.report import diff_lines
from remefs.layout import is_safe
from remefs.notes.encoding import decode

_FILES_DIFFED, _DIFF_LINES = 20, 200
_REJECTION = re.compile(r": reject r[0-9a-f]{12}$")


class History(TypedDict):
    changes: list[dict[str, Any]]


class Diffs(TypedDict):
    files: list[dict[str, str]]
    more: int


class Proposals(TypedDict):
    proposals: list[dict[str, Any]]


def history(request: Request, path: str = "", limit: Annotated[int, Field(ge=1, le=500)] = 50) -> History:
    """The latest changes at or under a path, newest first."""
    if path and not (is_safe(path) and request.access.lets_through(path)):
        raise NotFound(f"{path[:200]} has no history")
    changes = request.past.log_entries(path, None, limit)
    for change in changes:
        change["files"] = [file for file in change["files"] if request.shows(file["path"])]
    # A rejection changes no note, and can still be undone.
    kept = [c for c in changes if c["files"] or (_REJECTION.search(c["program"]) and not request.access.folders)]
    return History(changes=request.service.mask.within(kept))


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


def reviews(request: Request, limit: Annotated[int, Field(ge=1, le=500)] = 50) -> Proposals:
    """The changes that wait for a person, each with its diff."""
    request.require_all("review")
    dream_runner = request.service.dream_runner
    found = dream_runner.proposals(names) if (names := dream_runner.review.names()[:limit]) else []
    return Proposals(
        proposals=request.service.mask.within(json.loads(json.dumps(list(map(dataclasses.asdict, found)))))
    )


def decide(request: Request, name: str, accept: bool) -> Text:
    """Accept or reject a change that waits for review."""
    request.require_all("review")
    return Text(text=request.service.mask(request.service.dream_runner.decide(name, request.by, accept=accept)))


def compact(request: Request) -> Text:
    """Capture what is pending, then dream: fold transcripts and the days' notes into lasting claims."""
    request.require_all("the dream")
    service, trouble = request.service, ""
    request.wait_for_index()  # Capture needs it.
    service.engine.search("compact", [], [], explain=False)
    try:
        service.capture_worker.now(redo=False)
    except RemefsError as error:  # The cards that there are can still be dreamt.
        trouble = f"Not all was captured: {error}\n"
    return Text(text=service.mask(trouble + service.dream_scheduler.run(request.by).report))


def status(request: Request) -> dict[str, Any]:
    """The same as `remefs status --json`, and what this caller may do. One limited to folders gets only the latter."""
    about = {} if request.access.folders else json.loads(request.service.status().json(request.service.mask))
    return about | {"access": {"folders": list(request.access.folders), "write": request.access.write}}


def _diff(request: Request, step: Step) -> str:
    mask, lines = request.service.mask, diff_lines(request.past.history, step)
    if mask and lines and lines[0].startswith("@@"):
        # A hunk may hold a few lines of a key, which the mask knows only as a whole.
        texts = (decode(request.past.read(v)) if v and v.digest else "" for v in (step.before, step.version))
        old, new = (mask(text).splitlines() for text in texts)
        lines = [line[:2000] for line in difflib.unified_diff(old, new, lineterm="", n=2)][2:]
        if len(lines) > _DIFF_LINES:
            lines[_DIFF_LINES:] = [f"@@ and {len(lines) - _DIFF_LINES} more lines @@"]
    return "\n".join(lines)
