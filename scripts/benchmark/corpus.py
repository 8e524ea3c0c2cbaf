"""Notes and questions made from a seed: English sentences whose words follow Zipf's law."""

import hashlib
import itertools
import random
import re
import shutil
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path

from . import words
from .system import progress

PARAGRAPHS = 12
SCAN_WORD = "lantern"  # rare enough that grep and rg read nearly every note to its end

_FIRST_DAY = date(2023, 3, 1)
_DAYS = 730
_SLOT = re.compile(r"<(\w+)>")


class _Vocabulary:
    """Words in order of frequency. The offset stands for the stop words, which hold the top ranks of real text."""

    def __init__(self, ranked: Sequence[str]) -> None:
        self._ranked = ranked
        self._weights = list(itertools.accumulate((rank + 10) ** -1.3 for rank in range(len(ranked))))

    def draw(self, rng: random.Random) -> str:
        return rng.choices(self._ranked, cum_weights=self._weights)[0]


class _Author:
    def __init__(self, seed: str) -> None:
        self._rng = random.Random(seed)
        verbs = [pair.split("/") for pair in words.VERBS]
        self._slots = {
            "noun": _Vocabulary(words.NOUNS + _joined(words.NOUNS[-150:], words.NOUNS[-150:])),
            "name": _Vocabulary(words.NAMES + _joined(words.NAME_STARTS, words.NAME_ENDS)),
            "place": _Vocabulary(words.PLACES + _joined(words.NAME_STARTS, words.PLACE_ENDS)),
            "verb": _Vocabulary([present for present, _ in verbs]),
            "did": _Vocabulary([past for _, past in verbs]),
            "adj": _Vocabulary(words.ADJECTIVES),
            "when": _Vocabulary(words.TIMES),
            "number": _Vocabulary([str(number) for number in range(2, 10_000)]),
        }

    def write(self, patterns: Sequence[str]) -> str:
        text = _SLOT.sub(lambda slot: self._slots[slot[1]].draw(self._rng), self._rng.choice(patterns))
        return text[0].upper() + text[1:]

    def paragraph(self) -> str:
        return " ".join(self.write(words.SENTENCES) for _ in range(self._rng.choice((1, 2, 2, 2, 3, 3))))


def _joined(starts: list[str], ends: list[str]) -> list[str]:
    """The long tail of a vocabulary, as compounds in an order that no seed changes."""
    compounds = [start + end for start in starts for end in ends if start != end]
    random.Random(0).shuffle(compounds)
    return compounds


def identity(count: int, seed: int) -> str:
    """A folder name that changes whenever the notes would."""
    generator = Path(__file__).read_bytes() + Path(words.__file__).read_bytes()
    return f"{count}-notes-seed-{seed}-{hashlib.sha256(generator).hexdigest()[:8]}"


def ensure_notes(folder: Path, count: int, seed: int) -> Path:
    """Write the notes unless an earlier run did. No paragraph repeats, so none is embedded from a cache."""
    if folder.exists():
        return folder
    progress(f"writing {count:,} notes")
    draft = folder.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    author, rng = _Author(f"notes {seed}"), random.Random(seed)
    titles = [author.write(words.TITLES) for _ in range(count)]
    paths = [
        f"daily/{_FIRST_DAY + timedelta(days=number * _DAYS // count)}/{title.lower().replace(' ', '-')}-{number}.md"
        for number, title in enumerate(titles)
    ]
    seen: set[str] = set()
    for title, path in zip(titles, paths, strict=True):
        paragraphs: list[str] = []
        while len(paragraphs) < PARAGRAPHS:
            if (paragraph := author.paragraph()) not in seen:
                seen.add(paragraph)
                paragraphs.append(paragraph)
        blocks = [f"---\nname: {title}\n---", *paragraphs, f"This follows on from [[{rng.choice(paths)}]].\n"]
        (draft / path).parent.mkdir(parents=True, exist_ok=True)
        (draft / path).write_text("\n\n".join(blocks), encoding="utf-8")
    return draft.rename(folder)


def questions(count: int, seed: int) -> list[str]:
    """Questions in the notes' vocabulary, all different, so that none is answered from a cache."""
    author = _Author(f"questions {seed}")
    distinct: dict[str, None] = {}
    while len(distinct) < count:
        distinct[author.write(words.QUESTIONS)] = None
    return list(distinct)


def cites_a_note(reply: str) -> bool:
    return "daily/20" in reply
