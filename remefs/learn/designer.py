"""Have a model propose a skill from the cases that the cards fail, and score cards against cases."""

import re
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import compress

from remefs.errors import RemefsError
from remefs.experience.cases import BUDGETS, Case
from remefs.learn.replay import Score
from remefs.memory.schemas import TEXT, array, as_line, as_list, record
from remefs.memory.skills.skill import CAPTURE, Skill, parse_skill
from remefs.models.chat import BadAnswer, Chat, Spent
from remefs.nlp.language import Language
from remefs.nlp.support import share
from remefs.nlp.text import sentences
from remefs.notes.claims import parse_claim
from remefs.notes.masks import without_keys

_INSTRUCTIONS = files(__package__).joinpath("designer_prompt.txt").read_text("utf-8")
_SCHEMA = record(name=TEXT, description=TEXT, cues=array(TEXT), text=TEXT)
_ANSWER_TOKENS = 800
_ROOM_FOR_SKILLS, _ROOM_FOR_CASES = 3400, 5000
"""Bytes, so that it fits a context of 4,000 tokens."""
_HELD = 0.8


@dataclass(frozen=True, slots=True)
class Sourced:
    """A case whose evidence is in transcripts."""

    case: Case
    sources: tuple[str, ...]
    excerpt: str
    """The turns around the evidence."""


def score(case: Case, reply: str, language: Language) -> Score:
    """As `replay` does, except that a card may put the evidence in other words."""
    whole, early = (_statements(reply[:budget]) for budget in BUDGETS)
    wanted, unwanted = _parts(case.evidence, language), _parts(case.unwanted, language)
    # A correction shares most of its words with what it corrects.
    others = [line for line in early if not _found([line], wanted)]
    return Score(_found(early, wanted), _found(whole, wanted), _found(others, unwanted), len(reply))


def is_hard(case: Case, reply: str, language: Language) -> bool:
    found = score(case, reply, language)
    return bool(found.unwanted or (case.evidence and found.whole < 1))


def propose(chat: Chat, spent: Spent, bank: Mapping[str, Skill], hard: Sequence[Sourced]) -> Skill:
    """The latest of the `hard` cases are shown. Raises `Outage` or `BadAnswer`."""
    skills = [f"- {s.name} (cues: {', '.join(s.cues)}): {s.text}" for s in bank.values() if s.enabled]
    cases = _within([_told(item) for item in reversed(hard)], _ROOM_FOR_CASES)
    request = "\n".join(["Skills:", *_within(skills, _ROOM_FOR_SKILLS), "", "Hard cases:", *cases])
    answer = chat.ask(_INSTRUCTIONS, without_keys(request), _SCHEMA, _ANSWER_TOKENS, spent)
    if not isinstance(answer, dict):
        raise BadAnswer("the model's JSON is not a skill")
    name = "-".join(as_line(answer.get("name")).lower().removesuffix(".md").split())
    cues = tuple(map(as_line, as_list(answer.get("cues"))))
    stages = tuple(dict.fromkeys((CAPTURE, *(bank[name].stages if name in bank else ()))))
    skill = Skill(name, as_line(answer.get("text")), as_line(answer.get("description"))[:200], cues, stages)
    try:
        return parse_skill(name, skill.file())
    except RemefsError as error:
        raise BadAnswer(f"the model proposed a skill that cannot be used: {error}") from None


def _told(item: Sourced) -> str:
    case = item.case
    parts = [("Said", item.excerpt), ("Asked", "" if case.kind == "correction" else case.question)]
    parts += [("Memory should hold", " / ".join(case.evidence)), ("Memory should not hold", " / ".join(case.unwanted))]
    return "".join(f"{label}: {' '.join(text.split())[:400]}\n" for label, text in parts if text)


def _within(texts: list[str], room: int) -> list[str]:
    kept = []
    for text in texts:
        if (size := len(text.encode(errors="replace"))) <= room:
            kept.append(text)
            room -= size
    return kept


def _statements(reply: str) -> list[str]:
    """Without their links, and without the reply's own lines, which may repeat the question."""
    return [claim.text for line in reply.splitlines() if (claim := parse_claim(line.lstrip("> ")))]


def _parts(passages: tuple[str, ...], language: Language) -> list[str]:
    """A card holds a sentence, not a whole turn, so each sentence that says something counts by itself."""
    parts = []
    for passage in passages:
        split = sentences(passage)
        parts += list(compress(split, language.worth(split))) or [passage]
    return parts


def _found(statements: list[str], parts: list[str]) -> float:
    return statistics.fmean(any(_holds(text, part) for text in statements) for part in parts) if parts else 0.0


def _holds(statement: str, part: str) -> bool:
    """It has most of the words, and all of the figures."""
    figures = set(re.findall(r"\d+", part)) <= set(re.findall(r"\d+", statement))
    return figures and (share(part, statement) >= _HELD or part in statement)
