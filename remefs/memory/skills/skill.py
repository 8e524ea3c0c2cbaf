"""One skill, the text of its file, and which few skills fit a text. Pure."""

import json
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from remefs.config.values import unknown
from remefs.errors import RemefsError
from remefs.notes.header import read_header
from remefs.notes.terms import UNSPACED
from remefs.patterns import regex

CAPTURE, DREAM = STAGES = ("capture", "dream")
LONGEST_FILE, LONGEST_TEXT, MOST_CUES = 8192, 600, 40
"""The first two are bytes."""
NAME = regex(r"\w[\w -]{0,39}")
_KEYS = ("description", "cues", "stages", "enabled")
_SWITCH = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)
_FEW, _ROOM = 3, 1100
"""Skills, and their bytes."""
_LETTER = rf"[^\W{UNSPACED}]"


@dataclass(frozen=True, slots=True)
class Skill:
    """An instruction that a chat model is given when a text has its cues."""

    name: str
    text: str
    description: str = ""
    cues: tuple[str, ...] = ()
    """Words that call for it. With none, it fits anything."""
    stages: tuple[str, ...] = (CAPTURE,)
    enabled: bool = True

    def file(self) -> str:
        fields = {"description": self.description, "cues": self.cues, "stages": self.stages}
        header = "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items())
        header += "" if self.enabled else "enabled: false\n"
        return f"---\n{header}---\n{self.text}\n"


def parse_skill(name: str, text: str) -> Skill:
    """Raises `RemefsError` with what is wrong."""
    if not NAME.fullmatch(name):
        raise RemefsError("a skill's name is up to 40 letters, digits, spaces and hyphens")
    lines = text.splitlines()
    header = read_header(lines)
    if header.problem:
        raise RemefsError(header.problem.removesuffix("; read as text"))
    if odd := next((key for key in header.fields if key not in _KEYS), None):
        raise RemefsError(unknown("field", odd[:40], _KEYS))
    stages, cues = _listed(header.values("stages")) or (CAPTURE,), _listed(header.values("cues"))
    if odd := next((stage for stage in stages if stage not in STAGES), None):
        raise RemefsError(unknown("stage", odd[:40], STAGES))
    if (enabled := _SWITCH.get("".join(header.values("enabled")).lower() or "true")) is None:
        raise RemefsError("enabled must be true or false")
    if len(cues) > MOST_CUES:
        raise RemefsError(f"it has {len(cues)} cues, and a skill may have {MOST_CUES}")
    body = " ".join(" ".join(lines[header.lines :]).split())
    if enabled and not body:
        raise RemefsError("it has no text; to switch a skill off, put `enabled: false` in its frontmatter")
    if enabled and (size := len(body.encode(errors="replace"))) > LONGEST_TEXT:
        raise RemefsError(f"its text is {size} bytes, and a skill may have {LONGEST_TEXT}; shorten or split it")
    return Skill(name, body, " ".join(header.values("description")), cues, stages, enabled)


def _listed(values: list[str]) -> tuple[str, ...]:
    parts = (" ".join(part.casefold().split()) for value in values for part in re.split("[,，、]", value))
    return tuple(dict.fromkeys(filter(None, parts)))


def for_capture(skills: Iterable[Skill], text: str, *, corrects: bool) -> list[Skill]:
    """Those whose cues are in `text`, and those that have none. If it `corrects` something, that comes first."""
    fits = {skill: _fit(skill, text) for skill in skills if skill.enabled and CAPTURE in skill.stages}
    fits |= {skill: math.inf for skill in fits if corrects and skill.name == "corrections"}
    return _best({skill: fit for skill, fit in fits.items() if fit})


def for_dream(skills: Iterable[Skill], text: str) -> list[Skill]:
    """A statement seldom shows that it revises a claim, so here cues only set the order."""
    return _best({skill: _fit(skill, text) for skill in skills if skill.enabled and DREAM in skill.stages})


def listing(skills: Iterable[Skill]) -> str:
    """As a model sees them."""
    return "".join(f"- {skill.name}: {skill.text}\n" for skill in skills)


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
