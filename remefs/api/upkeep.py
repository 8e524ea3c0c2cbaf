"""Operations that keep a vault in order: capture, the dream and its review, sync and status."""

import dataclasses
import json
import time
from typing import Annotated, Any, Literal

from annotated_types import Interval
from typing_extensions import TypedDict

from remefs.api.request import Request
from remefs.api.searching import Text
from remefs.capture.pipeline import CaptureOutcome
from remefs.errors import RemefsError
from remefs.sync.replica import SyncOptions


class Proposals(TypedDict):
    proposals: list[dict[str, Any]]


def capture(request: Request, redo: bool = False) -> str:
    """At the root it also does the spaces. They go first, since what rises from a project is the root's to capture."""
    below, failures = (CaptureOutcome(), []) if request.access.limited else request.whole.space_worker.capture()
    outcome = request.app.capture_worker.now(redo=redo)
    if request.access.folders:  # The counts are of the whole vault.
        return "Capture is up to date.\n"
    if failures:
        raise RemefsError(
            failures[0] + (f" (and in {len(failures) - 1} more; see `remefs status`)" if failures[1:] else "")
        )
    outcome.add(below)
    refused = f"Refused {outcome.refused} of the model's statements; the log says why.\n" if outcome.refused else ""
    if not outcome.statements:
        return f"Nothing new to capture.\n{refused}"
    statements, cards = outcome.statements, len(outcome.cards)
    return f"Captured {statements} statement{'s' * (statements != 1)} into {cards} card{'s' * (cards != 1)}.\n{refused}"


def dream(request: Request, dry_run: bool = False) -> str:
    return request.app.dream_scheduler.run(request.by, dry_run=dry_run).report


def compact(request: Request) -> Text:
    """Capture what is pending, then dream: fold transcripts and the days' notes into lasting claims."""
    trouble = ""
    request.wait_for_index()  # Capture needs it.
    request.app.engine.search("compact", [], [], explain=False)
    try:
        capture(request)
    except RemefsError as error:  # The cards that there are can still be dreamt.
        trouble = f"Not all was captured: {error}\n"
    return Text(text=trouble + dream(request))


def reviews(request: Request, limit: Annotated[int, Interval(ge=1, le=500)] = 50) -> Proposals:
    """The changes that wait for a person, each with its diff."""
    runner = request.app.dream_runner
    found = runner.proposals(names) if (names := runner.review.names()[:limit]) else []
    return Proposals(proposals=json.loads(json.dumps(list(map(dataclasses.asdict, found)))))


def decide(request: Request, name: str, accept: bool, version: str | None = None) -> Text:
    """Accept or reject a change that waits. With its `version` from `reviews`, only the diff shown is accepted."""
    return Text(text=request.app.dream_runner.decide(name, request.by, accept=accept, version=version))


def sync(
    request: Request, full: bool = True, deletes: Literal["allow", "restore"] | None = None, adopt: bool = False
) -> str:
    app = request.whole
    app.sync_now(SyncOptions(full=full, thorough=True, deletes=deletes, adopt=adopt))
    conflicts = len(app.archive.history.conflict_copies())
    advice = f" {conflicts} conflicts need a look; see `remefs status`." if conflicts else ""
    return f"In sync with {app.settings.remote}.{advice}\n"


def sync_trouble(request: Request, sending: float | None) -> str:
    loop = request.whole.sync_loop
    return loop.trouble(sending) if loop else ""


def join(request: Request) -> None:
    """A vault that is new to its remote must reach it, and is given a moment to fetch what is there."""
    app = request.whole
    if app.sync_loop:
        app.sync_loop.join()
    app.home.remember_remote(app.settings.remote)


def check(request: Request) -> list[str]:
    return request.whole.doctor.of(request.app.vault.folder, request.app.engine).findings(request.access)


def status(request: Request, all_problems: bool = False) -> dict[str, Any]:
    """The same as `remefs status --json`, and what this caller may do. A limited one gets only the latter.

    In a space, it also counts that space's proposals.
    """
    app, access = request.app, request.access
    about = {}
    if not access.limited:
        about = json.loads(request.whole.status_reporter.status(all_problems=all_problems).json(app.mask))
    elif not access.folders:
        about = {"dream": {"waiting": len(app.dream_runner.review.names())}}
    where = {"space": access.space.name} if access.space else {}
    return about | {"access": {"folders": list(access.folders), "write": access.write} | where}


def progress(request: Request, hurry: bool = False) -> dict[str, Any]:
    if request.access.space:
        return dataclasses.asdict(request.app.engine.progress())
    return dataclasses.asdict(request.whole.status_reporter.progress(hurry=hurry))


def wait_for_index(request: Request, seconds: float) -> bool:
    """For the index of searches, and then for that of the context, which at the root is another."""
    deadline = time.monotonic() + seconds
    engines = request.engine(unasked=False), request.engine(unasked=True)
    return all(engine.wait_current(max(0.0, deadline - time.monotonic())) for engine in engines)


def mountpoint(request: Request) -> str | None:
    return request.mountpoint
