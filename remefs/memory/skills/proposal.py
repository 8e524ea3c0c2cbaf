"""A skill that has won at replay and waits for a person, as a file in the queue of review."""

import hashlib
import json
from dataclasses import asdict, dataclass

from remefs.errors import RemefsError
from remefs.memory.skills.skill import Skill, parse_skill


@dataclass(frozen=True, slots=True)
class SkillProposal:
    """A new or changed skill that waits for review."""

    skill: str
    """Its name."""
    file: str
    replaces: str
    """The `stamp` of the skill that it was tried against."""
    why: str

    @property
    def name(self) -> str:
        return "r" + hashlib.sha256(f"{self.skill}\n{self.file}".encode()).hexdigest()[:12]

    def text(self) -> str:
        return json.dumps({"format": 1, **asdict(self)}, ensure_ascii=False) + "\n"


def stamp(skill: Skill | None) -> str:
    return hashlib.sha256(skill.file().encode(errors="replace")).hexdigest()[:12] if skill else ""


def parse_skill_proposal(text: str) -> SkillProposal | None:
    """None if it is damaged, or proposes something else."""
    try:
        row = json.loads(text)
        fields = [row[key] for key in ("skill", "file", "replaces", "why")]
        "".join(fields).encode()  # Each is text.
        parse_skill(row["skill"], row["file"])
        return SkillProposal(*fields) if row["format"] == 1 else None
    except (ValueError, KeyError, TypeError, RecursionError, RemefsError):
        return None
