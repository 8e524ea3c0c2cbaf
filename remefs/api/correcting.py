"""Change one claim, which the caller names by its id, its line, some of its words, or the version that it was shown."""

import contextlib
import re
import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from secrets import token_hex
from typing import Annotated, Any, Literal

from annotated_types import MaxLen
from typing_extensions import TypedDict

from remefs.api.believing import described
from remefs.api.naming import NoSuchWords, as_shown, displaced_by, is_claimed, named_claim, says_the_same, successor_of
from remefs.api.request import Request
from remefs.context.beliefs import show
from remefs.dream.digest import claim_id_for
from remefs.dream.note import LastingNote, NoteLine
from remefs.errors import NotFound, RemefsError
from remefs.journal.changeset import Changeset
from remefs.layout import ABOVE, DIGEST, is_in, is_indexed
from remefs.notes.claims import (
    ACTIVE,
    ENDED,
    FORGOTTEN,
    HABIT,
    PERSON,
    PINNED,
    SUPERSEDED,
    Claim,
    claim_line,
    holds_claims,
    link_to_claim,
)
from remefs.notes.encoding import clean
from remefs.notes.statements import as_plain_text

_LONGEST = 2000
_NO_CLAIM = "+"
Sentence = Annotated[str, MaxLen(_LONGEST)]
Action = Literal["correct", "end", "forget", "restore", "pin", "unpin"]
_ONCE_STATED = {HABIT: "fact", "implied-preference": "preference"}


class Amended(TypedDict):
    text: str
    path: str
    claim: str
    change: str


class Revised(TypedDict):
    claim: dict[str, Any]
    change: str


def correct(request: Request, claim: Sentence, text: Sentence) -> Amended:
    """Replace a claim with the sentence `text`. Name the claim by its id, by PATH#L7, or by some of its words.

    To restore a claim that was wrongly struck out or doubted, give its own words as `text`.
    To add a claim about the user that replaces none, give + as `claim`.
    """
    words, now = _sentence(text), datetime.now(request.app.settings.zone)
    with _changing(request) as changeset:
        if claim.strip() == _NO_CLAIM:
            path, new = _add(request, changeset, words, now)
            said, more = f"Added “{new.text}”", ""
        else:
            line = _to_correct(request, changeset, claim, words)
            path, (new, said, more) = line.note.path, _correct(request, changeset, line, words, now)
    return _answer(request, path, new, f"{said} {link_to_claim(path, new)}{more}")


def forget(request: Request, claim: Sentence) -> Amended:
    """Take a claim out of the profile and the context. Name it by its id, by PATH#L7, or by some of its words.

    Its evidence and its history stay, and the answer says where. It also names the claims that this one had replaced.
    """
    now = datetime.now(request.app.settings.zone)
    with _changing(request) as changeset:
        line = named_claim(request, changeset, claim)
        displaced = _how_to_restore(request, old := line.claim)
        _forget(changeset, line, now)
    path = line.note.path
    cited = [cite.link for cite in old.evidence if (link := cite.target) and request.shows(link.target)]
    evidence = f"; in its evidence, which search marks as outdated: {' '.join(cited[:8])}" if cited else ""
    said = (
        f"Forgot “{old.text}”{displaced}\nIts words remain in history; in {path}, struck out{evidence}.\n"
        "Only `remefs erase --text WORDS` destroys them."
    )
    return _answer(request, path, line.claim, said)


def amend(request: Request, path: str, version: str, action: Action, text: Sentence = "", line: int = 0) -> Revised:
    """Change a claim that `claims` gave, and refuse if it is no longer as it was then. `text` is for `correct`.

    `line` tells claims with the same words apart. The answer has the claim that results.
    """
    now, beliefs = datetime.now(request.app.settings.zone), request.app.briefings.beliefs
    if is_in(path, ABOVE):
        request.path_to_write(path)
    # A note that is withheld is as good as absent.
    has_claims = request.shows(path) and holds_claims(path) and is_indexed(path)
    with _changing(request) as changeset:
        source = changeset.read(request.path_to_write(path)) or "" if has_claims else ""
        claims = beliefs.in_text(path, source)
        found = LastingNote(path, source).lines[as_shown(claims.values(), version, line).line - 1]
        new = _amend(request, changeset, found, action, text, now)
    result = beliefs.in_text(path, new.note.text)[new.note.lines.index(new) + 1]
    return Revised(claim=described(request, result), change=_last_change(request, path))


@contextlib.contextmanager
def _changing(request: Request) -> Iterator[Changeset]:
    """A value that is masked by the label above it would show once either line is rewritten, so that is refused."""

    def masked(path: str, text: str | None) -> Counter[str]:
        claims = request.app.briefings.beliefs.in_text(path, text or "").values()
        return Counter(belief.shown.text for belief in claims if belief.shown.masked)

    with request.changing() as changeset:
        yield changeset
        for path in changeset.paths:
            if masked(path, changeset.original(path)) - masked(path, changeset.read(path)):
                raise RemefsError(f"that would uncover a masked value, so nothing was changed; edit {path} by hand")


def _amend(
    request: Request, changeset: Changeset, line: NoteLine, action: Action, text: str, now: datetime
) -> NoteLine:
    """Returns the line of the claim that results."""
    old = line.claim
    if action == "correct":
        if (words := _sentence(text)) == _sentence(show(old, request.app.mask).text):
            raise RemefsError("the claim says that already; nothing was changed")
        _replace(changeset, line, words, now)
        return line.note.lines[line.note.lines.index(line) + 1]
    if action == "forget":
        _forget(changeset, line, now)
    elif action == "restore" and (old.status != ACTIVE or old.challenger):
        _restore(changeset, line, now)
    elif action == "end" and old.status == ACTIVE:
        _end(changeset, line, _ended(old, now))
    elif action == ("unpin" if PINNED in old.tags else "pin"):
        tags = (*old.tags, PINNED) if action == "pin" else tuple(tag for tag in old.tags if tag != PINNED)
        line.rewrite(replace(old, id=old.id or claim_id_for(token_hex()), tags=tags))
        changeset.write(line.note.path, line.note.text)
    else:
        raise RemefsError(f"there is nothing to {action}: the claim is so already")
    return line


def _sentence(text: str) -> str:
    if not (words := as_plain_text(clean(text).replace("\ufeff", ""))) or len(text) > _LONGEST:
        raise RemefsError(f"give the correction as one sentence of at most {_LONGEST} characters; nothing was changed")
    return words


def _forget(changeset: Changeset, line: NoteLine, now: datetime) -> None:
    """The struck line is what stops a dream from making it again, and what marks its evidence in a search."""
    if FORGOTTEN in (old := line.claim).tags and old.status == SUPERSEDED:
        raise RemefsError("that claim is forgotten already; `remefs erase` destroys its words")
    _end(changeset, line, replace(_ended(old, now), tags=(*old.tags, FORGOTTEN)))


def _ended(claim: Claim, now: datetime) -> Claim:
    until = claim.until or max(now.date(), claim.since or now.date())
    return replace(claim, until=until, seen=now.date(), minute=60 * now.hour + now.minute)


def _to_correct(request: Request, changeset: Changeset, name: str, words: str) -> NoteLine:
    try:
        return named_claim(request, changeset, name)
    except NoSuchWords as error:
        adding = f"remefs correct {_NO_CLAIM} {_for_a_shell(request.app.mask(words))}"
        raise NotFound(f"{error}\nTo add it as a new claim, give {_NO_CLAIM} as the claim: `{adding}`") from None


def _correct(
    request: Request, changeset: Changeset, line: NoteLine, words: str, now: datetime
) -> tuple[Claim, str, str]:
    """The claim that now holds, what was done, and what the caller may want to do about other claims."""
    old = line.claim
    rival = successor_of(request, old)
    stays = f"\n“{rival.text}” had replaced it, and stays. If it is wrong: `remefs forget ^{rival.id}`" if rival else ""
    if (old.status != ACTIVE or old.challenger) and says_the_same(words, request.app.mask(old.text)):
        return _restore(changeset, line, now), f"Restored “{old.text}”", stays
    if old.status == SUPERSEDED:
        _refuse_a_repeat(request, words)
        new = _replace(changeset, line, words, now)
        return new, f"“{old.text}” was struck out already. Added “{new.text}”", stays
    if words == old.text:
        raise RemefsError("the claim says that already; nothing was changed")
    displaced = _how_to_restore(request, old)
    new = _replace(changeset, line, words, now)
    return new, f"Corrected “{old.text}” to “{new.text}”", displaced


def _how_to_restore(request: Request, claim: Claim) -> str:
    """Nothing comes back by itself: that the user does not live in York does not mean that they are still in Leeds."""
    return "".join(
        f"\nIt had replaced “{old.text}”, which stays struck out. If that is true, restore it: "
        f"`remefs correct ^{old.id} {_for_a_shell(request.app.mask(old.text))}`"
        for old in displaced_by(request, claim)
    )


def _for_a_shell(text: str) -> str:
    return shlex.quote(text) if re.search(r'["$`\\!]', text) else f'"{text}"'


def _refuse_a_repeat(request: Request, words: str) -> None:
    if is_claimed(request, words):
        raise RemefsError("a claim says that already; nothing was changed")


def _stated(words: str, now: datetime) -> Claim:
    text, day = f"\\{words}" if words.startswith("[") else words, now.date()
    return Claim(claim_id_for(token_hex()), text, since=day, seen=day, minute=60 * now.hour + now.minute)


def _add(request: Request, changeset: Changeset, words: str, now: datetime) -> tuple[str, Claim]:
    one_note = request.app.settings.vault_layout.claims_note
    path = request.path_to_write(one_note or f"{DIGEST}/personal/about.md")
    _refuse_a_repeat(request, words)
    note = LastingNote(path, changeset.read(path) or ("# Memory\n" if one_note else "# About\n"))
    if not note.can_grow:
        raise RemefsError(f"{path} cannot take another claim, so nothing was changed; add the line to it by hand")
    note.add(claim_line(new := _stated(words, now)), "## personal: about" if one_note else "")
    changeset.write(path, note.text)
    return path, new


def _replace(changeset: Changeset, line: NoteLine, words: str, now: datetime) -> Claim:
    old = line.claim
    day = max(now.date(), old.since or now.date())
    kind, tags = _ONCE_STATED.get(old.kind, old.kind), tuple(tag for tag in old.tags if tag not in (ENDED, FORGOTTEN))
    new = replace(_stated(words, now), kind=kind, tags=tags, since=day, seen=day, box=old.box, marker=old.marker)
    line.note.lines.insert(line.note.lines.index(line) + 1, NoteLine(line.note, claim_line(new)))
    until = old.until if old.status == SUPERSEDED and old.until else day
    _end(changeset, line, replace(old, until=until, successor=new.id))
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


def _last_change(request: Request, path: str) -> str:
    versions = request.app.archive.journal.versions_of(path)
    return next(version.stamp.change for version in versions[::-1] if version.stamp.program == request.by.program)


def _answer(request: Request, path: str, claim: Claim, said: str) -> Amended:
    change = _last_change(request, path)
    text = f"{request.app.mask(said)}\n`remefs undo {change}` takes it back.\n"
    return Amended(text=text, path=path, claim=claim.id, change=change)
