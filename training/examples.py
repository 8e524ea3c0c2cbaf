"""Read the rows of this folder as sentences and pairs, in the form in which remefs gives them to the classifier."""

import csv
import itertools
import random
import re
from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path
from typing import NamedTuple

import numpy as np

from remefs.nlp.learned.classes import CLASSES
from remefs.nlp.learned.first_person import as_said
from remefs.nlp.learned.trimming import trimmed
from remefs.nlp.rules.standalone import standalone

EARLIER, LATER = date(2025, 3, 4), date(2025, 5, 15)
CODES = {"r": "replaces", "e": "ends", "d": "done", "s": "same"}
KEPT = "kept"
REWORDED, WITH_NOW = 0.6, 0.15
_FIGURE = re.compile(r"\d+(?:[,.:]\d+)*")
Key = Callable[[str], np.ndarray]


class Example(NamedTuple):
    label: str
    """One of `CLASSES`, or `KEPT` for a sentence that is worth keeping and whose kind is not known."""
    texts: tuple[str, ...]
    """A sentence, or an earlier and a later statement."""


def sentences(chinese: bool) -> list[Example]:
    return [_example(label, as_said(trimmed(text))) for label, text in _rows("sentences", chinese)]


def told(chinese: bool) -> list[Example]:
    """What the cases state and change is worth keeping."""
    rows = (row for row in _rows("cases", chinese) if row[0] in ("old", "replaces", "ends", "done"))
    return [Example(KEPT, (as_said(trimmed(text)),)) for _, text in rows]


def cases(chinese: bool) -> list[Example]:
    found, old = [], ""
    for label, text in _rows("cases", chinese):
        if label == "old":
            old = claimed(text, EARLIER)
        else:
            found.append(_example(label, old, claimed(text, LATER)))
    return found


def outspoken(rows: list[Example], chance: random.Random) -> Iterator[Example]:
    """The written look-alikes say "now" so often that the word would come to speak against a change."""
    for label, (old, new) in (row for row in rows if row.label in ("replaces", "ends") and row.texts[1].isascii()):
        olds, news = _FIGURE.findall(old), _FIGURE.findall(new)
        if label == "replaces" and len(olds) == len(news) == 1 and olds != news and chance.random() < REWORDED:
            new = _FIGURE.sub(news[0], old)
        elif chance.random() > WITH_NOW:
            continue
        if len(new) < 90 and not re.search(r"\bnow\b|\?|20\d\d-", new, re.IGNORECASE):
            inside = re.sub(r"\b(is|are|am) |\b(?=(?:runs|uses|has|lives?|works?)\b)", r"\g<0>now ", new, count=1)
            yield Example(label, (old, inside if inside != new and chance.random() < 0.7 else f"{new} now"))


def histories(chinese: bool, key: Key) -> Iterator[Example]:
    """Each statement with the standing ones that it affects, and with the nearest of the others."""
    for _, history in itertools.groupby(_rows("histories", chinese), lambda row: row[0]):
        standing: dict[str, str] = {}
        for _, number, marks, sentence in history:
            effects = {mark[1:]: CODES[mark[0]] for mark in marks.replace(" ", "").split(",") if mark[:1] in CODES}
            later = claimed(sentence, LATER)
            others = [n for n in standing if n not in effects]
            near = max(others, key=lambda n: key(standing[n]) @ key(later), default=None)
            for n in (n for n in standing if n == near or n in effects):
                yield _example(effects.get(n, "both"), standing[n], later)
            standing = {n: text for n, text in standing.items() if effects.get(n, "same") == "same"}
            standing[number] = claimed(sentence, EARLIER)


def claimed(sentence: str, day: date) -> str:
    """As the judge will see it, after it has been a statement of a card."""
    return as_said(standalone(trimmed(sentence), "user", day))


def _example(label: str, *texts: str) -> Example:
    return Example(label if label in CLASSES else "nothing", texts)


def _rows(kind: str, chinese: bool) -> Iterator[list[str]]:
    for file in sorted(Path(__file__).parent.glob(f"{kind}-*.tsv")):
        if file.stem.endswith("-zh") == chinese:
            with file.open(encoding="utf-8", newline="") as lines:
                yield from csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
