"""Pick the few skills that fit a text. Pure."""

import math
import re
from collections.abc import Iterable

from remefs.memory.skills.skill import CAPTURE, DREAM, Skill
from remefs.notes.terms import UNSPACED

_FEW, _ROOM = 3, 1100
"""Skills, and their bytes."""
_LETTER = rf"[^\W{UNSPACED}]"


def for_capture(skills: Iterable[Skill], text: str, *, corrects: bool) -> list[Skill]:
    """Those whose cues are in `text`, and those that have none. If it `corrects` something, that comes first."""
    fits = {skill: _fit(skill, text) for skill in skills if skill.enabled and CAPTURE in skill.stages}
    fits |= {skill: math.inf for skill in fits if corrects and skill.name == "corrections"}
    return _best({skill: fit for skill, fit in fits.items() if fit})


def for_dream(skills: Iterable[Skill], text: str) -> list[Skill]:
    """A statement seldom shows that it revises a claim, so here cues only set the order."""
    return _best({skill: _fit(skill, text) for skill in skills if skill.enabled and DREAM in skill.stages})


def listing(skills: Iterable[Skill]) -> str:
    return "".join(skill.line for skill in skills)


def _fit(skill: Skill, text: str) -> float:
    """A long list of cues is hit more often by chance, so each of them counts for less."""
    text = " ".join(text.casefold().split())
    hits = sum(cue in text and _is_whole(cue, text) for cue in skill.cues)
    return hits / math.sqrt(len(skill.cues)) if skill.cues else 1.0


def _is_whole(cue: str, text: str) -> bool:
    before = f"(?<!{_LETTER})" if re.match(_LETTER, cue[0]) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, cue[-1]) else ""
    return bool(re.search(before + re.escape(cue) + after, text))


def _best(fits: dict[Skill, float]) -> list[Skill]:
    chosen: list[Skill] = []
    for skill in sorted(fits, key=lambda skill: (-fits[skill], skill.name)):
        if len(chosen) < _FEW and len(listing([*chosen, skill]).encode(errors="replace")) <= _ROOM:
            chosen.append(skill)
    return chosen
