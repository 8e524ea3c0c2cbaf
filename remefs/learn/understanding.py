"""How well a vault keeps what matters and knows what is true now, against a set that says so.

Claims and hits are tied to the set's messages by path and line, so whether a claim's words are right is not measured.
"""

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from remefs.errors import Unreadable
from remefs.experience.cases import read_rows
from remefs.index.claims import Span, cited_span
from remefs.index.graph import link_key
from remefs.notes.claims import SUPERSEDED, claims_in, holds_claims
from remefs.notes.encoding import decode
from remefs.notes.links import find_links

CURRENT_FIRST, STALE_UNMARKED, STALE_CURRENT = _CHANGE = (
    "current first",
    "stale shown unmarked",
    "stale claim still current",
)
FACTS_KEPT, JUNK_KEPT, TRUE_ENDED = _KEEPING = "facts kept", "junk kept", "true, yet ended or marked"
ANSWERABLE_WEAK, UNANSWERABLE_WEAK = _WEAKNESS = "answerable, called weak", "unanswerable, called weak"
MEASURES = (*_CHANGE, *_KEEPING, *_WEAKNESS)
Outcome = tuple[str, bool]
"""A measure, and whether it held for one question or message."""
_TOP = 2000
"""The characters of a reply that an agent is sure to read."""
_PLACE = re.compile(r"(.+)#L([0-9]{1,9})")
_LABELS = {"lasting": FACTS_KEPT, "passing": ""}


class Question(NamedTuple):
    """With the places of the messages that answer it now, and of those that once did."""

    text: str
    current: tuple[Span, ...]
    stale: tuple[Span, ...]
    unchanged: bool


class Cited(NamedTuple):
    """Lines that a claim cites."""

    span: Span
    superseded: bool


@dataclass(frozen=True, slots=True)
class Labels:
    """What a set says about its messages."""

    questions: list[Question]
    messages: list[tuple[Span, str]]
    """Each with the measure that it counts for, if any."""
    unanswerable: list[str]

    def __bool__(self) -> bool:
        return bool(self.questions or self.messages or self.unanswerable)


def read_labels(path: Path) -> Labels:
    """`path` is a file of questions, or a set's folder."""

    def rows(name: str, parse: Callable[[Any], Any], shape: str) -> list[Any]:
        return read_rows(path / name, parse, shape) if (path / name).is_file() else []

    shape = '"evidence_at" and "stale_at" to be lists such as ["session/a.jsonl#L3"]'
    asked = rows("questions.jsonl", _question, shape) if path.is_dir() else read_rows(path, _question, shape)
    return Labels(
        [question for question in asked if question.current],
        rows("facts.jsonl", _message, '{"at": "session/a.jsonl#L3", "label": "lasting"}'),
        rows("unanswerable.jsonl", lambda row: row["question"].strip(), '{"question": "..."}'),
    )


def cited_by_claims(root: Path) -> list[Cited]:
    found: list[Cited] = []
    for note in root.rglob("*.md"):
        if holds_claims(note.relative_to(root).as_posix()):
            with contextlib.suppress(OSError, Unreadable):
                for _, claim in claims_in(decode(note.read_bytes()).split("\n")):
                    links = filter(None, (cite.target for cite in claim.evidence))
                    found += [Cited(cited_span(link), claim.status == SUPERSEDED) for link in links if link.anchor]
    return found


def outcomes(labels: Labels, cited: list[Cited], ask: Callable[[str], dict[str, Any]]) -> Iterator[Outcome]:
    """`ask` gives a search's reply as JSON has it."""
    for place, measure in labels.messages:
        if measure:
            yield measure, any(_meet([span], [place]) for span, _ in cited)
    for text in labels.unanswerable:
        yield UNANSWERABLE_WEAK, ask(text)["weak"]
    for question in labels.questions:
        yield from _outcomes_of(question, ask(question.text), cited)


def shares(found: Iterable[Outcome]) -> dict[str, tuple[float, int]]:
    """For each measure that applies, how often it held, and out of how many."""
    held: dict[str, list[bool]] = {measure: [] for measure in MEASURES}
    for measure, outcome in found:
        held[measure].append(outcome)
    return {measure: (round(sum(all_) / len(all_), 3), len(all_)) for measure, all_ in held.items() if all_}


def _outcomes_of(question: Question, reply: dict[str, Any], cited: list[Cited]) -> Iterator[Outcome]:
    marks_on_current, first, unmarked, read = [], "", False, 0
    for hit in reply["hits"]:
        spans = [(link_key(hit["path"]), hit["start_line"], hit["end_line"])]
        spans += [cited_span(link) for link in find_links(hit["text"], 0) if re.match(r"L\d", link.anchor)]
        is_current, is_stale = _meet(spans, question.current), _meet(spans, question.stale)
        if is_current:
            marks_on_current.append(bool(hit["outdated"]))
        first = first or ("stale" if is_stale else "current" if is_current else "")
        unmarked = unmarked or (is_stale and read < _TOP and not hit["outdated"])
        read += len(hit["text"])
    struck = question.unchanged and any(ended for span, ended in cited if _meet([span], question.current))
    yield ANSWERABLE_WEAK, reply["weak"]
    yield TRUE_ENDED, struck or (bool(marks_on_current) and all(marks_on_current))
    if question.stale:
        old = [ended for span, ended in cited if _meet([span], question.stale)]
        yield CURRENT_FIRST, first == "current"
        yield STALE_UNMARKED, unmarked
        yield STALE_CURRENT, bool(old) and not any(old)


def _meet(spans: list[Span], places: Iterable[Span]) -> bool:
    return any(key == name and first <= line <= last for name, line, _ in places for key, first, last in spans)


def _question(row: Any) -> Question:
    current, stale = (tuple(map(_place, row.get(key) or [])) for key in ("evidence_at", "stale_at"))
    return Question(row["question"], current, stale, row.get("kind") == "unchanged")


def _message(row: Any) -> tuple[Span, str]:
    return _place(row["at"]), _LABELS.get(row["label"].lower(), JUNK_KEPT)


def _place(written: str) -> Span:
    if not (match := _PLACE.fullmatch(written)):
        raise ValueError(written)
    return link_key(match[1]), int(match[2]), int(match[2])
