"""What the classifier is given for a sentence or a pair. A change here needs `scripts/train`."""

from typing import NamedTuple

MARKS = 5
_ALONE, _EARLIER, _LATER, _SHARED = 0, 1, 2, 2
_MOST = 128
"""DeBERTa tells distances between tokens apart exactly up to this."""


class Tokens(NamedTuple):
    ids: list[int]
    marks: list[int]
    """Which statement each token is in, and whether the other has it too."""


def of_sentence(ids: list[int]) -> Tokens:
    """`ids` begin and end with the model's own tokens."""
    ids = _cut(ids, _MOST)
    return Tokens(ids, [_ALONE] * len(ids))


def of_pair(earlier: list[int], later: list[int]) -> Tokens:
    earlier = _cut(earlier, max(_MOST // 2, _MOST - len(later)))
    later = _cut(later[1:], _MOST - len(earlier))
    shared = set(earlier[:-1]) & set(later)
    sides = (_EARLIER, earlier), (_LATER, later)
    return Tokens(earlier + later, [side + _SHARED * (n in shared) for side, ids in sides for n in ids])


def _cut(ids: list[int], most: int) -> list[int]:
    return ids if len(ids) <= most else [*ids[: most - 1], ids[-1]]
