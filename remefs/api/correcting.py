"""Correct or forget one claim, which the caller names by its id, its line or some of its words."""

from dataclasses import replace
from datetime import datetime
from secrets import token_hex
from typing import Annotated

from annotated_types import MaxLen
from typing_extensions import TypedDict

from remefs.api.naming import named_claim, says_the_same
from remefs.api.request import Request
from remefs.dream.digest import claim_id_for
from remefs.dream.note import NoteLine
from remefs.errors import RemefsError
from remefs.journal.changeset import Changeset
from remefs.notes.claims import ACTIVE, ENDED, FORGOTTEN, HABIT, PERSON, SUPERSEDED, Claim, claim_line, link_to_claim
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
    """Replace a claim with the sentence `text`. Name the claim by its id, by PATH#L7, or by some of its words.

    To restore a claim that was wrongly struck out or doubted, give its own words as `text`.
    """
    if not (words := as_plain_text(clean(text).replace("\ufeff", ""))) or len(text) > _LONGEST:
        raise RemefsError(f"give the correction as one sentence of at most {_LONGEST} characters; nothing was changed")
    now = datetime.now(request.app.settings.zone)
    with request.changing() as changeset:
        line = named_claim(request, changeset, claim)
        old, shown = line.claim, request.app.mask(line.claim.text)
        if (old.status != ACTIVE or old.challenger) and says_the_same(words, shown):
            new, said = _restore(changeset, line, now), f"Restored “{old.text}”"
        elif old.status == SUPERSEDED:
            raise RemefsError(
                f"that claim has ended already. To restore it, give its own words, “{shown}”; "
                "or correct the one that replaced it"
            )
        elif words == old.text:
            raise RemefsError("the claim says that already; nothing was changed")
        else:
            new = _replace(changeset, line, words, now)
            said = f"Corrected “{old.text}” to “{new.text}”"
    return _answer(request, line.note.path, new, f"{said} {link_to_claim(line.note.path, new)}")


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


def _replace(changeset: Changeset, line: NoteLine, words: str, now: datetime) -> Claim:
    old = line.claim
    day = max(now.date(), old.since or now.date())
    new = Claim(
        claim_id_for(token_hex()),
        f"\\{words}" if words.startswith("[") else words,
        _ONCE_STATED.get(old.kind, old.kind),
        tuple(tag for tag in old.tags if tag != ENDED),
        since=day,
        seen=day,
        minute=60 * now.hour + now.minute,
        box=old.box,
        marker=old.marker,
    )
    line.note.lines.insert(line.note.lines.index(line) + 1, NoteLine(line.note, claim_line(new)))
    _end(changeset, line, replace(old, until=day, successor=new.id))
    return new


def _restore(changeset: Changeset, line: NoteLine, now: datetime) -> Claim:
    """It becomes the person's, as said just now, so that no dream strikes it out again without review."""
    old = line.claim
    held = replace(old, status=ACTIVE, until=None, successor="", challenger="", echo=False, owner=PERSON)
    tags = tuple(tag for tag in old.tags if tag != FORGOTTEN)
    name = old.id or claim_id_for(token_hex())
    line.rewrite(replace(held, id=name, tags=tags, seen=now.date(), minute=60 * now.hour + now.minute))
    changeset.write(line.note.path, line.note.text)
    return line.claim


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
