"""Find the one claim that a caller means. It reads the notes, since a person's claims have no id and no index."""

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator

from remefs.api.request import Request
from remefs.context.beliefs import Belief
from remefs.dream.note import LastingNote, NoteLine
from remefs.errors import Conflict, NotFound, RemefsError, Unreadable
from remefs.index.claims import Placed
from remefs.index.reader import MAX_TEXT
from remefs.journal.changeset import Changeset
from remefs.journal.checkout import Moved
from remefs.layout import DIGEST, MEMORY, OVERFLOW, holds_memory, is_indexed
from remefs.nlp.wording import in_third_person, wording
from remefs.notes.claims import ACTIVE, FORGOTTEN, SUPERSEDED, Claim, holds_claims, parse_claim
from remefs.notes.encoding import clean, decode, one_line
from remefs.notes.header import read_header
from remefs.notes.passages import prose_lines
from remefs.notes.terms import STOP_WORDS, terms
from remefs.patterns import regex
from remefs.vault.folder import ABSENT

_BY_ID = regex(r"(?:\[\[)?(?:(?:.*#)?\^([a-z0-9-]{1,40})|(c[0-9a-f]{8}))(?:\]\])?", re.IGNORECASE)
_BY_LINE = regex(r"(?:\[\[)?(.+\.md)#L([0-9]{1,9})(?:-L?([0-9]{1,9}))?(?:\]\])?", re.IGNORECASE)
_OF_ANY_CLAIM = frozenset(terms("the a an i my user user's am is are have has 的"))
_MOST_LISTED = 8


class NoSuchWords(NotFound):
    """No claim holds the words that were to name one."""


def named_claim(request: Request, changeset: Changeset, name: str) -> NoteLine:
    """Raises `RemefsError`, which lists the candidates, unless exactly one claim that the caller may see fits."""
    name = one_line(clean(name)).strip("\ufeff ")
    if by_id := _BY_ID.fullmatch(name):
        wanted = (by_id[1] or by_id[2]).lower()
        found = [p for p in _claims(request, lambda line: wanted in line.lower()) if p.claim.id.lower() == wanted]
    elif by_line := _BY_LINE.fullmatch(name):
        path = by_line[1].removeprefix(f"{request.mountpoint}/").removeprefix("./")
        first, last = int(by_line[2]), int(by_line[3] or by_line[2])
        found = [placed for placed in _claims_of(request, path, bool) if first <= placed.line <= last]
    else:
        found = _by_words(request, name)
    if not found:
        raise NotFound("no claim has that id or line, so nothing was changed; name one by some of its words")
    if len(found) > 1:
        raise RemefsError(f"{len(found)} claims fit, so nothing was changed. Name one:\n{_listed(request, found)}")
    path, number, claim = found[0]
    lines = LastingNote(path, changeset.read(request.path_to_write(path)) or "").lines[number - 1 : number]
    if not lines or lines[0].parsed != claim:
        raise Moved(f"{path} is being edited, so nothing was changed; try again")
    return lines[0]


def as_shown(of_note: Iterable[Belief], version: str, line: int) -> Belief:
    """A claim that was listed, wherever in its note it now is."""
    same = [belief for belief in of_note if belief.shown.version == version]
    if len(found := [belief for belief in same if belief.line == line] or same) != 1:
        raise Conflict("that claim has changed or gone since it was shown, so nothing was done; look at it again")
    return found[0]


def _by_words(request: Request, words: str) -> list[Placed]:
    """The claims that hold all the words; or only those that hold no others, if there are any.

    One that has ended fits only if no active one does.
    """
    wanted = _terms(words)
    if not (telling := wanted - STOP_WORDS):
        raise RemefsError("name the claim by its id, or by words that tell it from others; nothing was changed")
    sharing = _claims(request, lambda line: not telling.isdisjoint(terms(line)))
    # Compared as masked, so that no answer tells whether a guess at a masked value was right.
    said = {p: _terms(request.app.mask(p.claim.text)) for p in sharing}
    active = [p for p in said if p.claim.status == ACTIVE]
    for among in (active, said):
        if found := [p for p in among if wanted == said[p]] or [p for p in among if wanted <= said[p]]:
            return found
    near = sorted((p for p in active if telling & said[p]), key=lambda p: -len(telling & said[p]))
    advice = f"The nearest are:\n{_listed(request, near)}" if near else "Claims are the list items of lasting notes."
    raise NoSuchWords(f"no claim holds all of those words, so nothing was changed. {advice}")


def displaced_by(request: Request, claim: Claim) -> list[Claim]:
    """The claims that it superseded, but for those that a person asked to have forgotten."""
    struck = _claims(request, lambda line: f"next={claim.id}" in line) if claim.id else ()
    return [c for _, _, c in struck if c.successor == claim.id and c.status == SUPERSEDED and FORGOTTEN not in c.tags]


def successor_of(request: Request, claim: Claim) -> Claim | None:
    """The claim that superseded it, if that still holds."""
    found = _claims(request, lambda line: f"^{claim.successor}" in line) if claim.successor else ()
    return next((c for _, _, c in found if c.id == claim.successor and c.status == ACTIVE), None)


def is_claimed(request: Request, text: str) -> bool:
    """Whether an active claim says just that."""
    telling = _terms(text) - STOP_WORDS
    found = _claims(request, lambda line: not telling.isdisjoint(terms(line)))
    return any(c.status == ACTIVE and says_the_same(text, request.app.mask(c.text)) for _, _, c in found)


def says_the_same(text: str, other: str) -> bool:
    """Whether they differ only in case, punctuation, articles, or "I" for "the user"."""
    one, two = ([term for term in wording(words) if term not in _OF_ANY_CLAIM] for words in (text, other))
    return one == two


def _terms(text: str) -> set[str]:
    """A person types "I" where a claim says "the user"."""
    return set(terms(in_third_person(text).replace("用户", " "))) - _OF_ANY_CLAIM


def _claims(request: Request, may_fit: Callable[[str], bool]) -> Iterator[Placed]:
    paths = [MEMORY, OVERFLOW, *(path for path, _ in request.app.vault.folder.walk(DIGEST, holds_memory))]
    for path in sorted(paths):
        yield from _claims_of(request, path, may_fit)


def _claims_of(request: Request, path: str, may_fit: Callable[[str], bool]) -> Iterator[Placed]:
    """Only the lines that `may_fit` are parsed."""
    if not (holds_claims(path) and is_indexed(path) and request.shows(path)):
        return
    with contextlib.suppress(*ABSENT, PermissionError, Unreadable):
        with request.app.vault.folder.reader(path) as file:
            lines = decode(file.read(MAX_TEXT)).split("\n")
        for number, line, prose in prose_lines(lines, read_header(lines).lines):
            if prose and may_fit(line) and (claim := parse_claim(line)):
                yield Placed(path, number, claim)


def _listed(request: Request, found: list[Placed]) -> str:
    """Each under a name that fits no other."""
    ids, lines = [placed.claim.id for placed in found], []
    for path, number, claim in found[:_MOST_LISTED]:
        name = f"^{claim.id}" if claim.id and ids.count(claim.id) == 1 else f"{path}#L{number}"
        lines.append(one_line(f"- {name} {request.app.mask(claim.text)[:160]}"))
    return "\n".join([*lines, *([f"- and {more} more"] if (more := len(found) - len(lines)) else [])])
