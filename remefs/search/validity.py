"""Which passages of a pool still hold, which are outdated, and which claim takes their place."""

import functools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np

from remefs.index.traits import CLAIM, ECHO, SUPERSEDED
from remefs.notes.anchors import line_range
from remefs.notes.statements import evidence_links
from remefs.notes.terms import STOP_WORDS, terms
from remefs.patterns import regex
from remefs.search.asides import asks_for_another_line, asks_for_the_rest, bearing, statement_meant
from remefs.search.bases import cited_by
from remefs.search.candidates import Candidates
from remefs.search.corrections import DRIFT, Correction, Outdated
from remefs.search.pool import Mask, Pool, Scores
from remefs.search.ranking import Evidence

_AHEAD, _BEHIND, _A_NOSE = 0.7, 1.0, 0.01
_SHARE = 0.6
_VALUE = regex(r"(?<= )[A-Z][\w-]+|\d[\d,.]*\d")


@dataclass(frozen=True, slots=True)
class Validity:
    hidden: Mask
    """Never shown."""
    marks: dict[int, Outdated] = field(default_factory=dict)
    heirs: dict[int, list[int]] = field(default_factory=dict)
    """For a superseded or challenged claim and for its evidence, the passages of the claims that hold instead."""
    behind: dict[int, list[int]] = field(default_factory=dict)
    """For outdated evidence, the passages of the claims that cite it."""

    @property
    def outdated(self) -> list[int]:
        """The passages whose mark bears on the question."""
        return [passage for passage, mark in self.marks.items() if not mark.partly]

    def reorder(self, values: Scores, coverage: Scores) -> None:
        """A question that finds what once held is asking for what holds now, so that takes its place."""
        found, others = values.copy(), ~self.hidden
        others[self.outdated] = False
        values[self.outdated] -= _BEHIND
        for old, heirs in self.heirs.items():
            claims = self.behind.get(old)
            if claims is None or 0 < _SHARE * coverage[old] <= coverage[claims].max(initial=0):
                earned = found[old] + _AHEAD
            else:
                # It was found by its neighbours or by another thing that it tells, so what tells that too goes first.
                if (rival := found[others & (coverage >= coverage[old])].max(initial=-np.inf)) > -np.inf:
                    values[old] = min(values[old], rival - 2 * _A_NOSE)
                earned = values[old] + _A_NOSE
            values[heirs] = np.maximum(values[heirs], earned)
        self._newer_first(values)
        values[self.hidden] = -np.inf

    def _newer_first(self, values: Scores) -> None:
        """A challenged claim can itself have won a place as an heir, and its challenger must still come before it."""
        doubted = {old: heirs for old, heirs in self.heirs.items() if old in self.marks and old not in self.behind}
        for _ in doubted:  # No chain is longer, unless it is a circle.
            late = [old for old, heirs in doubted.items() if -np.inf < values[old] >= values[heirs].min()]
            if not late:
                return
            for old in late:
                values[doubted[old]] = np.maximum(values[doubted[old]], values[old] + _A_NOSE)

    def among(self, able: Mask) -> "Validity":
        heirs = {old: kept for old, heirs in self.heirs.items() if (kept := [p for p in heirs if able[p]])}
        return replace(self, heirs=heirs)


def held_claims(pool: Pool, held: set[tuple[int, int]]) -> Mask:
    places = zip(pool.file.tolist(), pool.start_line.tolist(), strict=True)
    return np.array([place in held for place in places], bool)


def standing(pool: Pool, found: Candidates, held: Mask | None, asked: Evidence) -> Validity:
    """`held` are the claims that held on the day asked for, if one was."""
    result = Validity(pool.traits & SUPERSEDED > 0)
    if held is not None:
        result.hidden[held] = False
    if found.at_hand:
        echoes = pool.shown(np.flatnonzero(pool.traits & ECHO).tolist()).items()
        cites = [(passage, cited_by(shown.path, shown.text)) for passage, shown in echoes]
        result.hidden[[passage for passage, paths in cites if paths and paths <= found.at_hand]] = True
    citing = _statements(pool) if found.corrections else {}
    marks: dict[int, list[tuple[float, Outdated]]] = defaultdict(list)
    question, words = asked.question, asked.words
    for correction in found.corrections:
        mark, claim = correction.mark, pool.at(*correction.old_at, 0)
        cited = list(_evidence(pool, correction, citing))
        changed, evidence = f"{correction.old.text} {correction.changed_to}", []
        for passage, shown in pool.shown(_with_its_message(pool, cited, correction)).items():
            is_one = pool.traits[passage] & CLAIM or ("\n" not in shown.text and evidence_links(shown.text))
            meant = "" if is_one else statement_meant(shown.text, correction.old.text, correction.changed_to)
            of_lines = meant and "\n" in shown.text and not pool.speaker[passage]
            aside = not mark.forgotten and (
                asks_for_the_rest(question, words, shown.text, changed)
                or bool(
                    of_lines and asks_for_another_line(question, shown.text, f"{changed} {_line(shown.text, meant)}")
                )
            )
            if not aside:
                evidence.append(passage)
            if not aside or passage in cited:
                here = replace(mark, partly=mark.partly or aside, statement=meant) if aside or meant else mark
                marks[passage].append((bearing(question, words, f"{changed} {meant}"), here))
        for passage in claim if mark.unsure or mark.partly else ():
            marks[passage].append((bearing(question, words, changed), mark))
        if correction.current_at and (current := pool.at(*correction.current_at, 0)):
            result.hidden[current] = False
            for passage in evidence:
                result.behind.setdefault(passage, []).extend(claim)
            for old in (*evidence, *claim):
                result.heirs.setdefault(old, []).extend(current)
    result.marks.update({passage: _one_mark(several) for passage, several in marks.items()})
    return result


def _line(passage: str, statement: str) -> str:
    return next((line for line in passage.split("\n") if statement in line), statement)


def _one_mark(marks: list[tuple[float, Outdated]]) -> Outdated:
    """The one that bears most on the question, or else the surest. It quotes what the others say has ended."""
    if len(marks) == 1:
        return marks[0][1]
    _, best = max(marks, key=lambda pair: (not pair[1].partly, pair[0], not pair[1].unsure))
    others = dict.fromkeys(m.statement for _, m in marks if not m.unsure and m.statement not in ("", best.statement))
    return replace(best, others=tuple(others), forgotten=any(mark.forgotten for _, mark in marks))


def _with_its_message(pool: Pool, cited: list[int], correction: Correction) -> list[int]:
    """Also the other pieces of a long message, and an assistant's answer that repeats the old name or figure."""
    if not cited:
        return []
    lines = {(pool.file.item(passage), pool.start_line.item(passage)) for passage in cited}
    pieces = {*cited, *(piece for place in lines for piece in pool.at(*place, 0))}
    after = [p + 1 for p in pieces if p + 1 < len(pool) and pool.follows[p + 1] and pool.by_assistant[p + 1]]
    values = _words(" ".join(_VALUE.findall(correction.old.text))) - _words(correction.changed_to)
    return sorted(pieces | {passage for passage, shown in pool.shown(after).items() if values & _words(shown.text)})


def _statements(pool: Pool) -> dict[str, list[int]]:
    """The passages that are no claims, by their base and the links to evidence that they hold."""
    linking = np.array(["[[" in block.text or "](<" in block.text for block in pool.blocks])[pool.block]
    citing: dict[str, list[int]] = {}
    for passage, shown in pool.shown(np.flatnonzero(linking & (pool.traits & CLAIM == 0)).tolist()).items():
        for link in evidence_links(shown.text):
            citing.setdefault(pool.base_of(passage) + link, []).append(passage)
    return citing


def _evidence(pool: Pool, correction: Correction, citing: dict[str, list[int]]) -> Iterator[int]:
    said = _words(correction.old.text)
    gone = said - _words(correction.changed_to) or said
    for file, cite in correction.cited:
        # A line can tell several things, and only the card's statement of this one is outdated.
        for passage, shown in pool.shown(citing.get(correction.base + cite.link, [])).items():
            words = _words(shown.text.replace(cite.link, ""))
            if words & gone and 2 * len(words & said) >= len(said):
                yield passage
        if file is None or not (link := cite.target):
            continue
        if cite.key and not link.anchor:  # The dream found that the file no longer says it.
            continue
        if lines := line_range(link.anchor):
            at = pool.covering(file, *lines)
            # The later claim may name the old value too. A note may have been put right since, but a message cannot.
            cited = [
                passage
                for passage, shown in pool.shown(at).items()
                if (words := _words(shown.text)) & gone or (pool.speaker[passage] and 2 * len(words & said) > len(said))
            ]
            day = (correction.old.since or date.min).toordinal()
            near = pool.covering(file, lines[0] - DRIFT, lines[1] + DRIFT) if not cited else []
            here = [passage for passage in near if pool.day.item(passage) == day]
        else:
            here = list(pool.of_file(file))
            named = pool.shown(here if link.anchor.startswith("^") else [])
            cited = [passage for passage, shown in named.items() if shown.text.rstrip().endswith(link.anchor)]
        # A page has no lines, and lines move when a file is edited. The words themselves then tell.
        yield from cited or (
            passage
            for passage, shown in pool.shown(here).items()
            if gone and gone <= (words := _words(shown.text)) and 2 * len(words & said) >= len(said)
        )


@functools.lru_cache(1024)
def _words(text: str) -> frozenset[str]:
    return frozenset(terms(text)) - STOP_WORDS
