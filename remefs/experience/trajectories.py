"""Judged answers, as rows in the shapes that TRL's trainers take. Pure."""

import itertools
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

ANSWER = "Quote the passages from memory that answer this question.\n\n{}"
REMEMBER = "State what is worth remembering from this, as one claim. If nothing is, say so.\n\n{}"
NOTHING = "Nothing here is worth remembering."
FILES = ("supervised", "preference", "reward", "unpaired")
_MOST_PAIRS = 4


@dataclass(frozen=True, slots=True)
class Trajectory:
    source: str
    """`search`, `review` or `correction`."""
    prompt: str
    good: tuple[str, ...]
    bad: tuple[str, ...]


def as_files(trajectories: Iterable[Trajectory]) -> dict[str, list[str]]:
    """The lines of each file that has any. They are sorted, so that their order does not tell whose they are."""
    lines: dict[str, set[str]] = {name: set() for name in FILES}
    for trajectory in trajectories:
        for name, row in _rows(trajectory):
            lines[name].add(json.dumps(row | {"source": trajectory.source}, ensure_ascii=False))
    return {f"{name}.jsonl": sorted(found) for name, found in lines.items() if found}


def _rows(trajectory: Trajectory) -> Iterator[tuple[str, dict[str, Any]]]:
    prompt, good = [{"role": "user", "content": trajectory.prompt}], trajectory.good
    bad = [text for text in trajectory.bad if text not in good]  # Masking can make two answers one.
    if good:
        yield "supervised", {"prompt": prompt, "completion": _answer("\n\n".join(good))}
    for chosen, rejected in itertools.islice(itertools.product(good, bad), _MOST_PAIRS):
        yield "preference", {"prompt": prompt, "chosen": _answer(chosen), "rejected": _answer(rejected)}
        yield "reward", {"chosen": prompt + _answer(chosen), "rejected": prompt + _answer(rejected)}
    for text in (*good, *bad):
        yield "unpaired", {"prompt": prompt, "completion": _answer(text), "label": text in good}


def _answer(text: str) -> list[dict[str, str]]:
    return [{"role": "assistant", "content": text}]
