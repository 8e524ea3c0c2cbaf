"""A lasting note as the index takes it: each claim in the form that a hit shows, and found by its sentence alone."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from remefs.index.traits import CLAIM, ECHO, SUPERSEDED
from remefs.notes import claims
from remefs.notes.claims import Claim, claim_line, parse_claim, without_comment
from remefs.notes.note import Note
from remefs.notes.passages import Passage, cut
from remefs.patterns import regex

_MOST_CITES = 8
_RELATED = ("related", "相关")
_ONLY_LINKS = regex(r"\s*(?:[-*+] (?:[^:\[\]]{1,40}:: )?)?(?:!?(?:\[\[[^\[\]]+\]\]|\[source\]\(<[^<>]+>\))[,\s]*)+")
_ID = regex(r" \^[A-Za-z0-9-]{1,40}$")


def searched_passages(note: Note) -> tuple[list[Passage], list[Passage]]:
    """Those that say something of their own, and the claims that only echo their evidence."""
    own: list[Passage] = []
    echoes: list[Passage] = []
    by_line, last = {n: claim for n, claim, _ in note.claims}, 0
    for passage in note.passages:
        if claim := by_line.get(passage.start_line):
            if passage.start_line != last:
                (echoes if claim_traits(claim) & ECHO else own).extend(_pieces(passage, claim))
        elif not _only_links(passage):
            own.append(passage)
        last = passage.start_line
    return own, echoes


def claim_traits(claim: Claim) -> int:
    # A superseded or challenged claim leads to a later one, so it is searched even if it began as an echo.
    echo = claim.echo and claim.status != claims.SUPERSEDED and not claim.challenger
    return CLAIM | (ECHO if echo else 0) | (0 if claim.status == claims.ACTIVE else SUPERSEDED)


def sentence(piece: str) -> str:
    """A piece of a claim without its marker, tags, dates, links and id."""
    claim = parse_claim(piece) or parse_claim(f"- {piece}")
    return claim.text if claim else piece


def without_id(piece: str) -> str:
    return _ID.sub("", piece)


def _pieces(passage: Passage, claim: Claim) -> Iterator[Passage]:
    """Each ends with the id, so that any one of them names its claim."""
    day = claim.since or claim.seen or (claim.until and claim.until - timedelta(claim.until.toordinal() > 1))
    cites = claim.evidence[:1] + claim.evidence[1:][1 - _MOST_CITES :]
    bare = replace(claim, text="", marker="", box="", relations=(), evidence=cites)
    # A superseded claim is shown only for a day on which it held, so it is not struck through.
    tail = without_comment(claim_line(bare)).removeprefix("~~~~")
    tail = tail.removeprefix(" #fact") if claim.kind == "fact" else tail
    *pieces, last = cut(claim.marker.lstrip() + (f"[{claim.box}] " if claim.box else "") + claim.text)
    for text in (*(f"{piece} ^{claim.id}" for piece in pieces), last + tail):
        yield replace(passage, text=text, day=day or passage.day)


def _only_links(passage: Passage) -> bool:
    """Under `## Related`, or the claims that a summary embeds."""
    related = bool(passage.headings) and passage.headings[-1].lower() in _RELATED
    return (related or "![[" in passage.text) and bool(_ONLY_LINKS.fullmatch(passage.text))
