"""What an agent should know of the user before it answers, within a budget."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import date
from itertools import chain, zip_longest
from typing import NamedTuple

from remefs.layout import ABOVE, MEMORY, is_in, split_base
from remefs.nlp.essentials import essential, only_ends, without_questions
from remefs.nlp.language import Language, Trait
from remefs.nlp.wording import gist
from remefs.notes.claims import (
    ACTIVE,
    ENDED,
    HABIT,
    HEALTH,
    IDENTITY,
    PINNED,
    RULE,
    SUPERSEDED,
    Claim,
    claims_under_headings,
    is_retired,
    link_to_claim,
)
from remefs.notes.encoding import one_line
from remefs.notes.header import read_header
from remefs.notes.statements import link_to
from remefs.search.reply import BYTES_A_TOKEN
from remefs.spaces import RISEN

HEALTH_TITLE = "Health and safety"
_ESSENTIAL = {HEALTH: HEALTH_TITLE, IDENTITY: "Identity", RULE: "Standing rules"}
_STYLE, _STATED, _INFERRED, _FACTS = "How to explain things", "Preferences", "Inferred, not stated", "Facts"
_PARTS = (*_ESSENTIAL.values(), _STYLE, _STATED, _INFERRED, _FACTS)
_MOST_FACTS = 8
_FIRST_SERVED = 6
"""So many of each essential part get room before any other claim, so that forty rules do not crowd out the rest."""
_TITLE, _EMPTY = "# Profile\n", "\nNothing is known yet.\n"


class ProfileEntry(NamedTuple):
    """A personal claim, and the heading of the profile that it goes under."""

    claim: Claim
    link: str
    part: str
    """Empty if it is not shown for its own sake. It may still have challenged or been replaced by another."""
    place: int = 0
    """Within an essential part, where 0 matters most."""
    in_doubt: bool = False
    from_above: bool = False
    """It is the root's, in a project's profile."""

    def line(self, mask: Callable[[str], str], *, linked: bool = True) -> str:
        marks = " (inferred)" if _is_inferred(self.claim) else ""
        marks += " (may be outdated)" if self.in_doubt else ""
        marks += " (all projects)" if self.from_above else ""
        return one_line(mask(f"- {self.claim.text}{marks}" + (f" {self.link}" if linked else ""))) + "\n"


Topic = list[ProfileEntry]
"""A claim, and after it those that it may have replaced."""


def render_profile(
    entries: Iterable[ProfileEntry], budget: int, mask: Callable[[str], str] = str, *, health: bool = True
) -> str:
    """`budget` is in tokens, and no claim is cut. Without `health`, that part is left to the caller."""
    ranked = _ranked(list(entries))
    if not health:
        ranked[HEALTH_TITLE] = []
    shown = _fitting(ranked, budget, mask)
    parts = (_heading(part) + "".join(entry.line(mask) for entry in shown[part]) for part in shown)
    return _TITLE + ("".join(parts) or ("\nNothing fits in profile_budget.\n" if any(ranked.values()) else _EMPTY))


def profile_parts(
    entries: Iterable[ProfileEntry], budget: int, mask: Callable[[str], str]
) -> dict[str, list[ProfileEntry]]:
    """What `render_profile` shows, by its headings."""
    return _fitting(_ranked(list(entries)), budget, mask)


def _fitting(ranked: dict[str, list[Topic]], budget: int, mask: Callable[[str], str]) -> dict[str, list[ProfileEntry]]:
    room, shown = budget * BYTES_A_TOKEN - len(_TITLE), dict[str, list[ProfileEntry]]()
    for part, topic in _by_importance(ranked | {_FACTS: ranked[_FACTS][:_MOST_FACTS]}):
        for entry in topic:
            if len(entry.claim.text) < room:
                line = entry.line(mask)
                if (size := len((line if part in shown else _heading(part) + line).encode())) <= room:
                    shown.setdefault(part, []).append(entry)
                    room -= size
    return {part: sorted(shown[part], key=lambda entry: entry.from_above) for part in _PARTS if part in shown}


def _heading(part: str) -> str:
    return f"\n## {part}\n\n"


def health_lines(entries: Iterable[ProfileEntry], mask: Callable[[str], str]) -> list[tuple[str, str]]:
    """The gravest first, each with its link and without."""
    found = chain.from_iterable(_ranked(list(entries))[HEALTH_TITLE])
    return [(entry.line(mask), entry.line(mask, linked=False)) for entry in found]


def _by_importance(ranked: dict[str, list[Topic]]) -> Iterator[tuple[str, Topic]]:
    """The essential parts in order, then what is pinned. The rest take turns, so that none crowds out the others."""
    rest: dict[str, list[Topic]] = {}
    for part, topics in ranked.items():
        pinned = sum(any(PINNED in entry.claim.tags for entry in topic) for topic in topics)
        first = max(pinned, _FIRST_SERVED if part in _ESSENTIAL.values() else 0)
        yield from ((part, topic) for topic in topics[:first])
        rest[part] = topics[first:]
    yield from ((HEALTH_TITLE, topic) for topic in rest.pop(HEALTH_TITLE))
    for turn in zip_longest(*rest.values()):
        yield from ((part, topic) for part, topic in zip(rest, turn, strict=True) if topic)


def _ranked(entries: list[ProfileEntry]) -> dict[str, list[Topic]]:
    """A project's claims and the root's take turns, so that neither crowds out the other. Neither ends the other."""
    above = [entry for entry in entries if entry.from_above]
    # The root's copy of what has risen is the one that is corrected from any project.
    risen = {entry.claim.text.casefold() for entry in above if any(RISEN in cite.link for cite in entry.claim.evidence)}
    own = _ranked_alike([e for e in entries if not e.from_above and e.claim.text.casefold() not in risen])
    said = {entry.claim.text.casefold() for topics in own.values() for topic in topics for entry in topic}
    far = _ranked_alike([entry for entry in above if entry.claim.text.casefold() not in said])
    return {part: [topic for turn in zip_longest(own[part], far[part]) for topic in turn if topic] for part in _PARTS}


def _ranked_alike(entries: list[ProfileEntry]) -> dict[str, list[Topic]]:
    named = {entry.claim.id: entry for entry in entries if entry.claim.id}
    successors = {entry.claim.successor for entry in entries if entry.claim.successor}
    topics: dict[str, list[tuple[int, ProfileEntry]]] = {}
    for entry in sorted((entry for entry in entries if entry.part), key=_rank):
        claim = entry.claim
        # That a medicine was stopped matters as much as that it was taken.
        is_over = ENDED in claim.tags or (claim.id in successors and only_ends(claim.text))
        if is_over and PINNED not in claim.tags and HEALTH not in claim.tags:
            continue
        line = [entry]
        while (later := _challenger(line[0].claim, named)) and later not in line:
            if entry.part == HEALTH_TITLE and not _bears_on_health(later, claim):
                break
            line.insert(0, later)
        topics.setdefault(line[0].claim.text.casefold(), []).extend(enumerate(line))
    ranked: dict[str, list[Topic]] = {part: [] for part in _PARTS}
    for members in topics.values():
        once: dict[str, ProfileEntry] = {}
        for depth, entry in sorted(members, key=lambda member: member[0]):
            once.setdefault(entry.claim.text.casefold(), entry._replace(in_doubt=depth > 0))
        ranked[min((entry.part for _, entry in members if entry.part), key=_PARTS.index)].append(list(once.values()))
    return ranked


def _bears_on_health(later: ProfileEntry, claim: Claim) -> bool:
    """A remark on something else must not stand above an allergy, and make it look doubtful."""
    shared = gist(later.claim.text) & gist(claim.text) - {"user", "用户"}
    return later.part == HEALTH_TITLE or bool(shared)


def _challenger(claim: Claim, named: dict[str, ProfileEntry]) -> ProfileEntry | None:
    """None if it is gone, or if the claim has been said again since."""
    found, passed = named.get(claim.challenger), {claim.id}
    while found and found.claim.status == SUPERSEDED and found.claim.id not in passed:
        passed.add(found.claim.id)
        found = named.get(found.claim.successor)
    if not found or found.claim.status != ACTIVE or not found.claim.trusted:
        return None
    later = found.claim
    return None if claim.seen and later.seen and (claim.seen, claim.minute) > (later.seen, later.minute) else found


def _personal_claims(path: str, text: str) -> Iterator[tuple[Claim, str]]:
    """Each with the link to it."""
    lines = text.split("\n")
    header = read_header(lines)
    if is_retired(header):
        return
    for number, claim, headings in claims_under_headings(lines, header.lines):
        if split_base(path)[1] != MEMORY or any(title.lower().startswith(("personal", "个人")) for title in headings):
            yield claim, link_to_claim(path, claim) if claim.id else link_to(path, f"L{number}")


def read_entries(path: str, text: str, language: Language) -> list[ProfileEntry]:
    stated = ((_as_stated(claim), link) for claim, link in _personal_claims(path, text))
    found = [(claim, link) for claim, link in stated if claim.text]
    texts = [claim.text for claim, _ in found]
    wishes, styles = (language.detect(trait, texts) for trait in (Trait.WISH, Trait.ABOUT_STYLE))
    return [
        ProfileEntry(claim, link, *_part(claim, is_wish=wish, about_style=style), from_above=is_in(path, ABOVE))
        for (claim, link), wish, style in zip(found, wishes, styles, strict=True)
    ]


def _as_stated(claim: Claim) -> Claim:
    """With no words if it only asks. What a person wrote is not cut."""
    stated = without_questions(claim.text)
    return claim if stated and claim.protected else replace(claim, text=stated)


def _is_inferred(claim: Claim) -> bool:
    return claim.kind in ("implied-preference", HABIT)


def _part(claim: Claim, *, is_wish: bool, about_style: bool) -> tuple[str, int]:
    if claim.status != ACTIVE or not claim.trusted or claim.box or claim.kind == "open-item":
        return "", 0
    tag, place = essential(claim) or ("", 0)
    # A diagnosis or a move happens on one day, and holds from then on.
    if claim.kind == "event" and tag not in (HEALTH, IDENTITY):
        return "", 0
    if tag == HEALTH or (tag and not _is_inferred(claim)):
        return _ESSENTIAL[tag], place
    # People seldom tag what they write.
    if claim.kind == "preference" or _is_inferred(claim) or (claim.protected and is_wish):
        return _STYLE if about_style else _INFERRED if _is_inferred(claim) else _STATED, 0
    return _FACTS, 0


def _rank(entry: ProfileEntry) -> tuple[bool, int, bool, bool, int, int]:
    claim = entry.claim
    evidence, newness = min(3, len(claim.evidence)), (claim.seen or date.min).toordinal()
    return PINNED not in claim.tags, entry.place, not claim.protected, _is_inferred(claim), -evidence, -newness
