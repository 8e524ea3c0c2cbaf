"""Which lines of a later version are the erased lines of an earlier one, kept, moved or rewritten. Pure."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping

from remefs.journal.erase.spans import Span, shared_start, united
from remefs.journal.erase.text import WHOLE, Line, Loss

_LETTERS = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+(?:[:.-]\d\w*)*")
_JSON_KEY = re.compile(r'"\w+"\s*:')
_MOST_PAIRS = 250_000
_SHORTEST_PIECE = 8


def inherited(
    old: list[Line], losses: Mapping[int, Loss], new: list[Line], others: set[str], has_phrase: Callable[[str], bool]
) -> dict[int, Loss]:
    """`others` are the lines of the later version's other parents, which are no rewritings of this one's."""
    was, now = [line.text for line in old], [line.text for line in new]
    origins = _origins(was, now)
    found = {n: _carried(old[m], losses[m], new[n]) for n, m in origins.items() if m in losses}
    vanished = sorted(losses.keys() - origins.values())
    fresh = [n for n, text in enumerate(now) if n not in origins and text.strip() and text not in others]
    if vanished and fresh and len(vanished) * len(fresh) <= _MOST_PAIRS:
        words, usual = {n: _words(now[n]) for n in fresh}, _usual_words(was)
        for m in vanished:
            for n in _successors(was[m], now, words, usual, has_phrase):
                found.setdefault(n, _carried(old[m], losses[m], new[n]))
    return {n: loss for n, loss in found.items() if loss is not None}


def _origins(was: list[str], now: list[str]) -> dict[int, int]:
    """For each line that was there before, its old place. One that is there more often than before is new."""
    head = shared_start(was, now)
    tail = shared_start(was[head:][::-1], now[head:][::-1])
    origins = {n: n for n in range(head)} | {len(now) - n: len(was) - n for n in range(1, tail + 1)}
    places = defaultdict[str, list[int]](list)
    for m in reversed(range(head, len(was) - tail)):
        places[was[m].strip()].append(m)
    return origins | {n: places[now[n].strip()].pop() for n in range(head, len(now) - tail) if places[now[n].strip()]}


def _successors(
    line: str, now: list[str], words: dict[int, set[str]], usual: set[str], has_phrase: Callable[[str], bool]
) -> list[int]:
    """The new line that is most like one that has gone, and those that are pieces of it."""
    own = _words(line) - usual
    by_likeness = sorted(words, key=lambda n: -len(own & words[n]))
    if has_phrase(line):  # If the phrase was edited away, the rest is its editor's.
        return next(([n] for n in by_likeness if has_phrase(now[n])), [])
    alike = [n for n in by_likeness[:1] if 2 * len(own & words[n]) > len(own)]
    return alike + [n for n in words if len(piece := now[n].strip()) >= _SHORTEST_PIECE and piece in line]


def _carried(old: Line, loss: Loss, new: Line) -> Loss | None:
    """None if what the old line loses is not in the new one."""
    if old.body == new.body or loss == WHOLE:
        return loss
    spans = []
    for start, end, text in loss:
        piece = old.body[start:end]
        places = (new.body.find(piece, start), new.body.rfind(piece, 0, end))
        if found := sorted((at for at in places if at >= 0), key=lambda at: abs(at - start)):
            spans.append(Span(found[0], found[0] + len(piece), text))
    return united(spans) or None


def _words(line: str) -> set[str]:
    return set(_LETTERS.findall(_JSON_KEY.sub(" ", line).casefold()))


def _usual_words(lines: list[str]) -> set[str]:
    """Those of most lines, such as the markup of a transcript, which show no kinship."""
    counts = Counter(word for line in lines for word in _words(line))
    return {word for word, count in counts.items() if count > max(2, len(lines) // 3)}
