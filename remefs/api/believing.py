"""Operations that list what is believed, for a person to look over."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date
from typing import Annotated, Any, Literal

from annotated_types import Ge, Interval, MaxLen
from typing_extensions import TypedDict

from remefs.api.naming import as_shown
from remefs.api.reading import describe_links
from remefs.api.request import Request
from remefs.context.beliefs import Belief
from remefs.layout import ABOVE, is_in, split_base
from remefs.notes.claims import ACTIVE, EXPIRED, FORGOTTEN, PERSON, PINNED, link_to_claim
from remefs.notes.statements import link_to

Which = Literal["held", "ended", "changed"]


class Overview(TypedDict):
    profile: list[dict[str, Any]]
    subjects: list[dict[str, Any]]


class Claims(TypedDict):
    claims: list[dict[str, Any]]
    total: int


class Story(TypedDict):
    timeline: list[dict[str, Any]]
    evidence: list[dict[str, Any]]


def beliefs(request: Request) -> Overview:
    """The claims that make up the profile, under its headings, and every subject with its numbers of claims."""
    found, app = _all(request), request.app
    by_link = {_link(belief): belief for belief in reversed(found)}
    profile = [
        {"title": title, "claims": [described(request, by_link[e.link]) for e in entries if e.link in by_link]}
        for title, entries in app.briefings.profile_parts(request.access, app.settings.profile_budget).items()
    ]
    counts = defaultdict[tuple[str, str], Counter[bool]](Counter)
    for belief in found:
        counts[belief.path, belief.subject][_holds(belief)] += 1
    subjects = [{"path": path, "name": name, "held": n[True], "ended": n[False]} for (path, name), n in counts.items()]
    return Overview(profile=[part for part in profile if part["claims"]], subjects=subjects)


def claims(
    request: Request,
    which: Which = "held",
    words: Annotated[str, MaxLen(500)] = "",
    path: str = "",
    subject: str = "",
    start: Annotated[int, Ge(0)] = 0,
    limit: Annotated[int, Interval(ge=1, le=1000)] = 100,
) -> Claims:
    """A page of the claims that hold or have ended, by subject; or of those that changed, the latest first.

    `words`, `path` and `subject` narrow it. `total` counts all that fit.
    """
    everything, wanted = _all(request), set(words.casefold().split())
    replaced = _replaced(everything)
    found = [b for b in everything if path in ("", b.path) and subject in ("", b.subject)]
    if wanted:
        found = [b for b in found if all(map(f"{b.subject} {b.shown.text}".casefold().__contains__, wanted))]
    if which == "changed":
        names = set(map(_name, everything))  # A replacement is one change, which the new claim stands for.
        found = [b for b in found if _changed(b) and _successor(b) not in names]
        found.sort(key=lambda b: (_changed(b), b.shown.claim.seen or date.min, b.shown.claim.minute), reverse=True)
    else:
        found = [b for b in found if _holds(b) == (which == "held")]

    def was(belief: Belief) -> list[str]:
        return [b.shown.text for b in replaced.get(_name(belief), ()) if FORGOTTEN not in b.shown.claim.tags]

    page = [described(request, belief) | {"was": was(belief)} for belief in found[start : start + limit]]
    return Claims(claims=page, total=len(found))


def claim(request: Request, path: str, version: str, line: int = 0) -> Story:
    """The evidence of a claim that `claims` gave, and its earlier and later values, the latest first."""
    everything = _all(request)
    asked = as_shown((belief for belief in everything if belief.path == path), version, line)
    named, replaced = {_name(b): b for b in everything if b.shown.claim.id}, _replaced(everything)
    latest = asked
    while not _holds(latest) and (later := named.pop(_successor(latest), None)):
        latest = later
    for belief in (waiting := [latest]):
        waiting += replaced.pop(_name(belief), ())
    timeline = list({(b.path, b.line): b for b in (*waiting, asked)}.values())
    timeline.sort(key=lambda b: (_holds(b), b.shown.claim.until or date.max), reverse=True)
    cited = {(link.target, link.anchor) for cite in asked.shown.claim.evidence if (link := cite.target)}
    edges = [e for e in request.app.engine.links(path)[0] if e.line == asked.line and (e.written, e.anchor) in cited]
    evidence = request.app.mask.within(describe_links(request, edges))
    return Story(timeline=[described(request, belief) for belief in timeline], evidence=evidence)


def _all(request: Request) -> list[Belief]:
    """A space's own come first."""
    found = request.app.briefings.beliefs.all(request.sight.tops(), request.shows)
    return sorted(found, key=lambda belief: belief.path.count(f"{ABOVE}/"))


def _holds(belief: Belief) -> bool:
    return belief.shown.claim.status == ACTIVE and not belief.retired


def _name(belief: Belief) -> tuple[str, str]:
    """Two spaces can have one id."""
    return split_base(belief.path)[0], belief.shown.claim.id or f"{belief.path}#{belief.line}"


def _successor(belief: Belief) -> tuple[str, str]:
    return split_base(belief.path)[0], belief.shown.claim.successor


def _replaced(found: Iterable[Belief]) -> dict[tuple[str, str], list[Belief]]:
    """By the name of the claim that replaced them."""
    replaced = defaultdict(list)
    for belief in found:
        if belief.shown.claim.successor and not _holds(belief):
            replaced[_successor(belief)].append(belief)
    return replaced


def _changed(belief: Belief) -> date | None:
    """That a claim was only said again is no change, unless a person restored it."""
    c = belief.shown.claim
    return max(filter(None, (c.made or c.since, c.until, c.seen if c.owner == PERSON else None)), default=None)


def _link(belief: Belief) -> str:
    c = belief.shown.claim
    return link_to_claim(belief.path, c) if c.id else link_to(belief.path, f"L{belief.line}")


def described(request: Request, belief: Belief) -> dict[str, Any]:
    shown, c = belief.shown, belief.shown.claim
    days = {"since": c.since, "until": c.until, "changed": _changed(belief)}
    return (
        {"path": belief.path, "line": belief.line, "version": shown.version, "id": c.id, "subject": belief.subject}
        | {"text": shown.text, "masked": shown.masked, "kind": c.kind, "owner": c.owner, "trusted": c.trusted}
        | {"status": EXPIRED if belief.retired else c.status, "doubted": bool(c.challenger)}
        | {"pinned": PINNED in c.tags, "forgotten": FORGOTTEN in c.tags, "done": bool(c.box.strip())}
        | {name: day and str(day) for name, day in days.items()}
        | {"sources": len(c.evidence)}
        | {"amendable": request.access.write and not (belief.retired or is_in(belief.path, ABOVE))}
    )
