from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from remefs.index.blocks import Block

_Whole = NDArray[np.intp]
_Scores = NDArray[np.float64]
_T = TypeVar("_T")

def lay_out(blocks: list[Block]) -> tuple[_Whole, NDArray[np.bool_], _Scores, dict[int, range]]:
    """A pool's table, its `follows` and `opening`, and the passages of each file."""

def tally(table: _Whole, codes: NDArray[np.uint32], wanted: Sequence[int]) -> tuple[_Scores, _Scores]:
    """For each wanted code, how often each passage has it, and 1 where its label has it."""

def rarities(block: _Whole, present: _Scores, frequencies: list[int], blocks: int) -> list[float]:
    """Each term's IDF among passages. The index counts blocks, and the pool shows how many passages that comes to."""

def bm25f(
    run: _Whole,
    own: _Scores,
    label: _Scores,
    opening: _Scores,
    rarity: _Scores,
    neighbours: dict[int, float],
    label_weight: float,
    saturation: float,
) -> tuple[_Scores, _Scores, _Scores]:
    """Each term's count in each passage's window, the window's score, and the score of the passage alone."""

def shifted(run: _Whole, values: _Scores, by: int) -> _Scores: ...
def flags(held: _Whole, wanted: tuple[int, ...]) -> _Scores:
    """A row for each wanted bit, with 1 for the passages that have it."""

def sharing(file: _Whole, own: _Scores, label: _Scores, but_for: int) -> _Scores:
    """The strongest of the tallied names that each passage has, outside one file. A name that many have is weaker."""

def covering(table: _Whole, span: range, first: int, last: int) -> list[int]:
    """Those of these passages that have any of these lines."""

def shown(
    table: _Whole, blocks: list[Block], paths: list[str], passages: Iterable[int], kind: type[_T]
) -> dict[int, _T]: ...
def highest(values: _Scores, count: int) -> list[int]:
    """The places of the highest few that are above minus infinity, best first. Of equals, the earlier comes first."""

def products(packed: bytes, vector: NDArray[np.float32]) -> _Scores:
    """The dot product with each vector, which is packed as the index stores it."""
