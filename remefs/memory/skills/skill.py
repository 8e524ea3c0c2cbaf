"""One skill, and the text of its file. Pure."""

import json
import re
from dataclasses import dataclass

from remefs.config.values import unknown
from remefs.errors import RemefsError
from remefs.notes.header import read_header

CAPTURE, DREAM = STAGES = ("capture", "dream")
LONGEST_FILE, LONGEST_TEXT, MOST_CUES = 8192, 600, 40
"""The first two are bytes."""
NAME = re.compile(r"\w[\w -]{0,39}")
_KEYS = ("description", "cues", "stages", "enabled")
_SWITCH = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)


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

    @property
    def line(self) -> str:
        """As a model sees it."""
        return f"- {self.name}: {self.text}\n"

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
