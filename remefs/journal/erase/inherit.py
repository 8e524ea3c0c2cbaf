"""Which lines of a later version are the erased lines of an earlier one, kept, moved or rewritten. Pure."""

import bisect
import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping

from remefs.journal.erase.spans import ByteSpan, shared_start, united
from remefs.journal.erase.text import WHOLE, LineLoss, RawLine
from remefs.patterns import regex

_LETTERS = regex(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+(?:[:.-]\d\w*)*")
_JSON_KEY = regex(r'"\w+"\s*:')
_MOST_SHARING = 50
"""A word that more new lines have than this does not lead to any one of them."""
_SHORTEST_PIECE = 8


def inherited(
    old: list[RawLine],
    losses: Mapping[int, LineLoss],
    new: list[RawLine],
    others: set[str],
    has_phrase: Callable[[str], bool],
) -> dict[int, LineLoss]:
    """`others` are the lines of the later version's other parents, which are no rewritings of this one's."""
    was, now = [line.text for line in old], [line.text for line in new]
    origins = _origins(was, now)
    found = {n: _carried(old[m], losses[m], new[n]) for n, m in origins.items() if m in losses}
    vanished = sorted(losses.keys() - origins.values())
    fresh = [n for n, text in enumerate(now) if n not in origins and text.strip() and text not in others]
    if vanished and fresh:
        rewordings = _Rewordings(was, now, origins, fresh, has_phrase)
        for m in vanished:
            for n in rewordings.of(m):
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


class _Rewordings:
    """Finds, among a version's new lines, those that were made of a line which has gone."""

    def __init__(
        self,
        was: list[str],
        now: list[str],
        origins: dict[int, int],
        fresh: list[int],
        has_phrase: Callable[[str], bool],
    ) -> None:
        self._was, self._now = was, now
        self._usual = _usual_words(was)
        self._words = {n: _words(now[n]) for n in fresh}
        self._has_phrase = functools.cache(has_phrase)
        self._kept = sorted(origins.values())
        self._by_word = defaultdict[str, list[int]](list)
        self._by_words = defaultdict[frozenset[str], list[int]](list)
        self._by_place = defaultdict[int, list[int]](list)
        """By the old number of the last kept line above them."""
        above = -1
        for n in range(len(now)):
            above = origins.get(n, above)
            if n in self._words:
                self._by_place[above].append(n)
                self._by_words[self._words[n]].append(n)
                for word in self._words[n]:
                    self._by_word[word].append(n)

    def of(self, m: int) -> list[int]:
        line, above = self._was[m], bisect.bisect(self._kept, m)
        words = _words(line)
        if words and (same := self._by_words.get(words)):  # As a formatter leaves it.
            return [same.pop(0)]
        own = words - self._usual
        in_place = self._by_place[self._kept[above - 1] if above else -1][:_MOST_SHARING]
        sharing = (n for word in own if len(lines := self._by_word.get(word, ())) <= _MOST_SHARING for n in lines)
        shared = {n: len(own & self._words[n]) for n in sorted({*in_place, *sharing})}
        near = sorted(shared, key=lambda n: -shared[n])
        pieces = [n for n in near if len(piece := self._now[n].strip()) >= _SHORTEST_PIECE and piece in line]
        if not self._has_phrase(line):
            return [n for n in near[:1] if own and 4 * shared[n] >= 3 * len(own)] + pieces
        # If the phrase was edited away, the rest is its editor's.
        for n in near:
            if (n in in_place or n in pieces or 2 * shared[n] > len(own)) and (holding := self._holding_phrase(n)):
                return holding + pieces
        return []

    def _holding_phrase(self, n: int) -> list[int]:
        """That line, with its neighbour if the phrase is wrapped."""
        if self._has_phrase(self._now[n]):
            return [n]
        pairs = ([first, first + 1] for first in (n, n - 1) if first in self._words and first + 1 in self._words)
        alone = (pair for pair in pairs if not any(self._has_phrase(self._now[one]) for one in pair))
        return next((pair for pair in alone if self._has_phrase(" ".join(self._now[one] for one in pair))), [])


def _carried(old: RawLine, loss: LineLoss, new: RawLine) -> LineLoss | None:
    """None if what the old line loses is not in the new one."""
    if old.body == new.body or loss == WHOLE:
        return loss
    spans = []
    for start, end, text in loss:
        piece = old.body[start:end]
        places = (new.body.find(piece, start), new.body.rfind(piece, 0, end))
        if found := sorted((at for at in places if at >= 0), key=lambda at: abs(at - start)):
            spans.append(ByteSpan(found[0], found[0] + len(piece), text))
    return united(spans) or None


def _words(line: str) -> frozenset[str]:
    return frozenset(_LETTERS.findall(_JSON_KEY.sub(" ", line).casefold()))


def _usual_words(lines: list[str]) -> set[str]:
    """Those of most lines, such as the markup of a transcript, which show no kinship."""
    counts = Counter(word for line in lines for word in _words(line))
    return {word for word, count in counts.items() if count > max(2, len(lines) // 3)}
