"""What an agent should know of the user before it answers, within a budget."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from itertools import zip_longest
from typing import NamedTuple

from remefs.layout import MEMORY
from remefs.nlp.language import Language, Trait
from remefs.notes.claims import ACTIVE, HABIT, PINNED, Claim, claims_in, link_to_claim
from remefs.notes.encoding import one_line
from remefs.notes.header import read_header
from remefs.notes.passages import prose_lines
from remefs.notes.statements import link_to
from remefs.search.reply import BYTES_A_TOKEN

_MOST_FACTS = 8
_TITLE, _EMPTY = "# Profile\n", "\nNothing is known yet.\n"
_STYLE, _STATED, _INFERRED, _FACTS = _PARTS = ("How to explain things", "Preferences", "Inferred, not stated", "Facts")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_NO_CLAIMS = ("sources", "related", "来源", "相关")


class ProfileEntry(NamedTuple):
    """A claim of the profile, and the heading that it goes under."""

    claim: Claim
    link: str
    part: str


def render_profile(entries: Iterable[ProfileEntry], budget: int, mask: Callable[[str], str] = str) -> str:
    """`budget` is in tokens. The parts take turns, so that none crowds out the others, and no claim is cut."""
    ranked: dict[str, list[ProfileEntry]] = {part: [] for part in _PARTS}
    said = set()
    for entry in sorted(entries, key=_rank):
        if entry.claim.text.casefold() not in said:
            said.add(entry.claim.text.casefold())
            ranked[entry.part].append(entry)
    del ranked[_FACTS][_MOST_FACTS:]
    room, shown = budget * BYTES_A_TOKEN - len(_TITLE), dict.fromkeys(_PARTS, "")
    for turn in zip_longest(*ranked.values()):
        for part, next_one in zip(_PARTS, turn, strict=True):
            if next_one and len(next_one.claim.text) < room:
                mark = " (inferred)" if _is_inferred(next_one.claim) else ""
                line = one_line(mask(f"- {next_one.claim.text}{mark} {next_one.link}"))
                more = ("" if shown[part] else f"\n## {part}\n\n") + line + "\n"
                if (size := len(more.encode())) <= room:
                    shown[part] += more
                    room -= size
    return _TITLE + ("".join(shown.values()) or ("\nNothing fits in profile_budget.\n" if said else _EMPTY))


def _personal_claims(path: str, text: str) -> Iterator[tuple[Claim, str]]:
    """Each with the link to it."""
    lines = text.split("\n")
    header = read_header(lines)
    if any(status.lower() in ("superseded", "expired") for status in header.values("status")):
        return
    claims, headings = dict(claims_in(lines, header.lines)), dict[int, str]()
    for number, line, prose in prose_lines(lines, header.lines):
        if prose and (heading := _HEADING.match(line)):
            level = len(heading[1])
            headings = {n: title for n, title in headings.items() if n < level} | {level: heading[2].strip().lower()}
        elif (claim := claims.get(number)) and not any(title in _NO_CLAIMS for title in headings.values()):
            personal = any(title.startswith(("personal", "个人")) for title in headings.values())
            if personal or path != MEMORY:
                yield claim, link_to_claim(path, claim) if claim.id else link_to(path, f"L{number}")


def read_entries(path: str, text: str, language: Language) -> list[ProfileEntry]:
    found = [(claim, link) for claim, link in _personal_claims(path, text) if _belongs(claim)]
    texts = [claim.text for claim, _ in found]
    wishes, styles = (language.detect(trait, texts) for trait in (Trait.WISH, Trait.ABOUT_STYLE))
    return [
        ProfileEntry(claim, link, _part(claim, is_wish=wish, about_style=style))
        for (claim, link), wish, style in zip(found, wishes, styles, strict=True)
    ]


def _is_inferred(claim: Claim) -> bool:
    return claim.kind in ("implied-preference", HABIT)


def _belongs(claim: Claim) -> bool:
    return claim.status == ACTIVE and claim.trusted and not claim.box and claim.kind not in ("event", "open-item")


def _part(claim: Claim, *, is_wish: bool, about_style: bool) -> str:
    # People seldom tag what they write.
    if claim.kind == "preference" or _is_inferred(claim) or (claim.protected and is_wish):
        return _STYLE if about_style else _INFERRED if _is_inferred(claim) else _STATED
    return _FACTS


def _rank(entry: ProfileEntry) -> tuple[bool, bool, bool, int, int]:
    claim = entry.claim
    newness = (claim.seen or date.min).toordinal()
    return PINNED not in claim.tags, not claim.protected, _is_inferred(claim), -min(3, len(claim.evidence)), -newness
