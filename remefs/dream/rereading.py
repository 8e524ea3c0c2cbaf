"""A new edition of the readers gives a document another text, though its file is the same. Claims are moved to that."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from remefs.dream.digest import Digest
from remefs.dream.following import on_cards
from remefs.dream.note import NoteLine
from remefs.dream.revising import Revision
from remefs.errors import Unreadable
from remefs.memory.evidence import CitedText, EvidenceFinder
from remefs.nlp.support import share
from remefs.nlp.text import sentences
from remefs.notes.claims import ACTIVE, DREAM, SUPERSEDED, Cite
from remefs.notes.encoding import decode
from remefs.notes.statements import link_to
from remefs.patterns import regex

_FOUND_AGAIN = 0.5
_ENDS_IN_A_DENIAL = regex(r" (?:not|no|never|cannot|\w+n t|[不没别勿]|不 [得要能可]|禁 止|严 禁)$")


def reread(digest: Digest, evidence: EvidenceFinder, path: str, today: date) -> Iterator[Revision]:
    """A claim ends only if the new text shows that it was misread. One that is merely not found stays."""
    lines = dict.fromkeys(digest.lines_at([(edge.source, edge.line) for edge in digest.lookup.citing(path)]))
    ours = [line for line in lines if not line.gone and line.claim.owner == DREAM]
    if not ours or not (passages := evidence.everything(path)):
        return
    keys, source = {passage.key for passage in passages}, ""
    with contextlib.suppress(OSError, Unreadable):
        source = _words(decode(digest.folder.read(path)))
    for line in ours:
        claim = line.claim
        lost = [c for c in claim.evidence if c.key and c.target and c.target.target == path and c.target.anchor]
        if not (lost := [cite for cite in lost if cite.key not in keys]):
            continue
        rest = [cite for cite in claim.evidence if cite not in lost]
        value, best = max(((share(claim.text, passage.text), passage) for passage in passages), key=lambda p: p[0])
        if value >= _FOUND_AGAIN and not _was_cut_from_a_denial(claim.text, best):
            cites = (*rest, Cite(link_to(path, best.anchor), best.key))
            digest.rewrite(line, replace(claim, evidence=tuple(dict.fromkeys(cites))))
            yield Revision("mended a link of", line, f"{path} has been read anew")
        elif value >= _FOUND_AGAIN or _words(claim.text) in source:  # In the file and not in its text: it was markup.
            yield from _withdraw(digest, line, rest, Cite(link_to(path), lost[0].key), today)


def _withdraw(digest: Digest, line: NoteLine, rest: list[Cite], file: Cite, today: date) -> Iterator[Revision]:
    claim = line.claim
    if rest:
        digest.rewrite(line, replace(claim, evidence=tuple(rest)))
        yield Revision("mended a link of", line, "one of its sources had been misread")
    elif claim.status == ACTIVE and not claim.protected:
        until, cites = max(today, claim.since or today), (file, *on_cards(digest, claim))
        digest.rewrite(line, replace(claim, status=SUPERSEDED, until=until, evidence=cites, echo=False))
        yield Revision("ended", line, "its source had been misread")


def _was_cut_from_a_denial(statement: str, passage: CitedText) -> bool:
    parts = (_words(sentence).partition(_words(statement)) for sentence in sentences(passage.text))
    befores = [before for before, found, _ in parts if found]
    return bool(befores) and all(map(_ENDS_IN_A_DENIAL.search, befores))


def _words(text: str) -> str:
    return " " + " ".join(re.findall(r"[a-z0-9]+|[^\W_]", text.casefold())) + " "
