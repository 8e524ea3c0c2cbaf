"""From events to what they teach about each search. Pure."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib.resources import files

from remefs.experience.cases import ASKED_AGAIN, letters
from remefs.experience.events import BAD, GOOD, OPENED, SEARCH, Event
from remefs.patterns import regex

Marked = tuple[str, int]
"""A path, and the mark of a passage in it."""
_SOON, _MOST_RETRIES, _STEM = 120.0, 3, 5
_STOP_WORDS = frozenset(files("remefs.notes").joinpath("stop_words.txt").read_text("utf-8").split())
_WORD = regex(r"(?![的了是在我你他她什么吗呢哪])[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+")


@dataclass
class Lesson:
    search: Event
    verdicts: dict[Marked, bool] = field(default_factory=dict)
    opened: list[Marked] = field(default_factory=list)
    inherited: list[Marked] = field(default_factory=list)

    @property
    def bad(self) -> list[Marked]:
        return [passage for passage, good in self.verdicts.items() if not good]

    @property
    def good(self) -> tuple[str, list[Marked]]:
        """How it is known, and the passages."""
        said = [passage for passage, good in self.verdicts.items() if good]
        for kind, passages in (("feedback", said), ("opened", self.opened), (ASKED_AGAIN, self.inherited)):
            if kept := [passage for passage in dict.fromkeys(passages) if self.verdicts.get(passage, True)]:
                return kind, kept
        return "", []


def lessons(events: Iterable[Event]) -> list[Lesson]:
    """Of one machine's log, in its order."""
    callers: dict[str, dict[float, Lesson]] = defaultdict(dict)
    for event in events:
        if event.kind in (SEARCH, OPENED, GOOD, BAD):
            lesson = callers[event.caller].setdefault(event.time, Lesson(event))
            passages = [(event.path, mark) for mark in event.marks]
            if event.kind == OPENED:
                lesson.opened += passages
            else:
                lesson.verdicts |= dict.fromkeys(passages, event.kind == GOOD)
    for searches in callers.values():
        _inherit([lesson for _, lesson in sorted(searches.items()) if not lesson.search.origin])
    return [lesson for searches in callers.values() for lesson in searches.values() if lesson.good[1] or lesson.bad]


def terms(text: str) -> set[str]:
    """Rough stems of the words that matter, and each Chinese character."""
    words = _WORD.findall(text.casefold())
    return {word.removesuffix("s")[:_STEM] for word in words if word not in _STOP_WORDS}


def _inherit(asked: list[Lesson]) -> None:
    for n, later in enumerate(asked):
        if not (evidence := later.good[1]):
            continue
        seen, wanted = {letters(later.search.text)}, terms(later.search.text)
        for earlier in reversed(asked[max(0, n - _MOST_RETRIES) : n]):
            words = terms(earlier.search.text)
            alike = 2 * len(words & wanted) >= max(1, min(len(words), len(wanted)))
            if earlier.good[1] or later.search.time - earlier.search.time > _SOON or not alike:
                break
            if (question := letters(earlier.search.text)) not in seen:
                earlier.inherited = evidence
                seen.add(question)
