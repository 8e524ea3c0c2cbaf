"""Operations on history, review and the dream."""

import dataclasses
import difflib
import json
import re
from typing import Annotated, Any

from pydantic import Field
from typing_extensions import TypedDict

from remefs.errors import NotFound, RemefsError
from remefs.journal.history import Step
from remefs.journal.report import diff_lines
from remefs.notes.encoding import decode
from remefs.service.desk.recalling import Text
from remefs.service.desk.visit import Visit
from remefs.vault.layout import is_safe

_FILES_DIFFED, _DIFF_LINES = 20, 200
_REJECTION = re.compile(r": reject r[0-9a-f]{12}$")


class History(TypedDict):
    changes: list[dict[str, Any]]


class Diffs(TypedDict):
    files: list[dict[str, str]]
    more: int


class Proposals(TypedDict):
    proposals: list[dict[str, Any]]


def history(visit: Visit, path: str = "", limit: Annotated[int, Field(ge=1, le=500)] = 50) -> History:
    """The latest changes at or under a path, newest first."""
    if path and not (is_safe(path) and visit.curtain.lets_through(path)):
        raise NotFound(f"{path[:200]} has no history")
    changes = visit.past.log_entries(path, None, limit)
    for change in changes:
        change["files"] = [file for file in change["files"] if visit.shows(file["path"])]
    # A rejection changes no note, and can still be undone.
    kept = [c for c in changes if c["files"] or (_REJECTION.search(c["program"]) and not visit.grant.folders)]
    return History(changes=visit.service.mask.within(kept))


def diff(visit: Visit, change: str) -> Diffs:
    """What one change did to each file."""
    past = visit.past
    steps = [step for step in past.steps(change) if visit.shows(step.version.path)]
    if not steps:
        raise NotFound(f"there is no change {change[:40]!r} to a note")
    with past.explaining():
        files = [
            {
                "path": step.version.path,
                "action": step.action,
                "diff": _diff(visit, step),
            }
            for step in steps[:_FILES_DIFFED]
        ]
    return Diffs(files=files, more=len(steps) - len(files))


def undo(visit: Visit, change: str) -> Text:
    """Take a change back. That is a change too."""
    past = visit.past
    with past.explaining():  # A rejection changes only the dream's own files, which no view shows.
        known = past.steps(change) or (not visit.grant.folders and past.history.journal.select("change = ?", change))
    if not known:
        raise NotFound(f"there is no change {change[:40]!r}")
    done = past.undo([change, change], None, visit.by, dry_run=False)
    return Text(text="".join(f"{line}\n" for line in done if visit.shows(line.partition(" ")[2])))


def reviews(visit: Visit, limit: Annotated[int, Field(ge=1, le=500)] = 50) -> Proposals:
    """The changes that wait for a person, each with its diff."""
    visit.require_all("review")
    dreaming = visit.service.dreaming
    found = dreaming.proposals(names) if (names := dreaming.review.names()[:limit]) else []
    return Proposals(proposals=visit.service.mask.within(json.loads(json.dumps(list(map(dataclasses.asdict, found))))))


def decide(visit: Visit, name: str, accept: bool) -> Text:
    """Accept or reject a change that waits for review."""
    visit.require_all("review")
    return Text(text=visit.service.mask(visit.service.dreaming.decide(name, visit.by, accept=accept)))


def compact(visit: Visit) -> Text:
    """Capture what is pending, then dream: fold transcripts and the days' notes into lasting claims."""
    visit.require_all("the dream")
    service, trouble = visit.service, ""
    visit.wait_for_index()  # Capture needs it.
    service.finder.search("compact", [], [], explain=False)
    try:
        service.captor.now(redo=False)
    except RemefsError as error:  # The cards that there are can still be dreamt.
        trouble = f"Not all was captured: {error}\n"
    return Text(text=service.mask(trouble + service.night.run(visit.by).report))


def status(visit: Visit) -> dict[str, Any]:
    """The same as `remefs status --json`, and what this caller may do. One limited to folders gets only the latter."""
    about = {} if visit.grant.folders else json.loads(visit.service.status().json(visit.service.mask))
    return about | {"access": {"folders": list(visit.grant.folders), "write": visit.grant.write}}


def _diff(visit: Visit, step: Step) -> str:
    mask, lines = visit.service.mask, diff_lines(visit.past.history, step)
    if mask and lines and lines[0].startswith("@@"):
        # A hunk may hold a few lines of a key, which the mask knows only as a whole.
        texts = (decode(visit.past.read(v)) if v and v.digest else "" for v in (step.before, step.version))
        old, new = (mask(text).splitlines() for text in texts)
        lines = [line[:2000] for line in difflib.unified_diff(old, new, lineterm="", n=2)][2:]
        if len(lines) > _DIFF_LINES:
            lines[_DIFF_LINES:] = [f"@@ and {len(lines) - _DIFF_LINES} more lines @@"]
    return "\n".join(lines)
