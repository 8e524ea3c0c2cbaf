"""Correct or forget one claim, which the caller names by its id, its line or some of its words."""

from dataclasses import replace
from datetime import datetime
from secrets import token_hex
from typing import Annotated

from annotated_types import MaxLen
from typing_extensions import TypedDict

from remefs.api.naming import named_claim
from remefs.api.request import Request
from remefs.dream.digest import claim_id_for
from remefs.dream.note import NoteLine
from remefs.errors import RemefsError
from remefs.journal.changeset import Changeset
from remefs.notes.claims import FORGOTTEN, HABIT, PERSON, SUPERSEDED, Claim, claim_line, link_to_claim
from remefs.notes.encoding import clean
from remefs.notes.statements import as_plain_text

_LONGEST = 2000
Sentence = Annotated[str, MaxLen(_LONGEST)]
_ONCE_STATED = {HABIT: "fact", "implied-preference": "preference"}


class Amended(TypedDict):
    text: str
    path: str
    claim: str
    change: str


def correct(request: Request, claim: Sentence, text: Sentence) -> Amended:
    """Replace a claim with the sentence `text`. Name the claim by its id, by PATH#L7, or by some of its words."""
    if not (words := as_plain_text(clean(text).replace("\ufeff", ""))) or len(text) > _LONGEST:
        raise RemefsError(f"give the correction as one sentence of at most {_LONGEST} characters; nothing was changed")
    now = datetime.now(request.app.settings.zone)
    with request.changing() as changeset:
        line = named_claim(request, changeset, claim)
        if (old := line.claim).status == SUPERSEDED:
            raise RemefsError("that claim has ended already; correct the one that replaced it, or add a new one")
        if words == old.text:
            raise RemefsError("the claim says that already; nothing was changed")
        day = max(now.date(), old.since or now.date())
        new = Claim(
            claim_id_for(token_hex()),
            f"\\{words}" if words.startswith("[") else words,
            _ONCE_STATED.get(old.kind, old.kind),
            old.tags,
            since=day,
            seen=day,
            minute=60 * now.hour + now.minute,
            box=old.box,
            marker=old.marker,
        )
        line.note.lines.insert(line.note.lines.index(line) + 1, NoteLine(line.note, claim_line(new)))
        _end(changeset, line, replace(old, until=day, successor=new.id))
    said = f"Corrected “{old.text}” to “{new.text}” {link_to_claim(line.note.path, new)}"
    return _answer(request, line.note.path, new, said)


def forget(request: Request, claim: Sentence) -> Amended:
    """Take a claim out of the profile and the context. Name it by its id, by PATH#L7, or by some of its words.

    Its evidence and its history stay, and the answer says where.
    """
    now = datetime.now(request.app.settings.zone)
    with request.changing() as changeset:
        line = named_claim(request, changeset, claim)
        if FORGOTTEN in (old := line.claim).tags and old.status == SUPERSEDED:
            raise RemefsError("that claim is forgotten already; `remefs erase` destroys its words")
        # The struck line is what stops a dream from making it again, and what marks its evidence in a search.
        until, minute = old.until or max(now.date(), old.since or now.date()), 60 * now.hour + now.minute
        _end(changeset, line, replace(old, tags=(*old.tags, FORGOTTEN), until=until, seen=now.date(), minute=minute))
    path = line.note.path
    cited = [cite.link for cite in old.evidence if (link := cite.target) and request.shows(link.target)]
    evidence = f"; in its evidence, which search marks as outdated: {' '.join(cited[:8])}" if cited else ""
    said = (
        f"Forgot “{old.text}”\nIts words remain in history; in {path}, struck out{evidence}.\n"
        "Only `remefs erase --text WORDS` destroys them."
    )
    return _answer(request, path, line.claim, said)


def _end(changeset: Changeset, line: NoteLine, claim: Claim) -> None:
    """The ended claim becomes the person's too, so that no dream and no redo takes their decision back."""
    name = claim.id or claim_id_for(token_hex())
    line.rewrite(replace(claim, id=name, status=SUPERSEDED, owner=PERSON, echo=False, challenger=""))
    changeset.write(line.note.path, line.note.text)


def _answer(request: Request, path: str, claim: Claim, said: str) -> Amended:
    versions = request.app.archive.journal.versions_of(path)
    change = next(version.stamp.change for version in versions[::-1] if version.stamp.program == request.by.program)
    text = f"{request.app.mask(said)}\n`remefs undo {change}` takes it back.\n"
    return Amended(text=text, path=path, claim=claim.id, change=change)
