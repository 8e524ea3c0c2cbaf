"""Which passages of a pool still hold, which are outdated, and which claim takes their place."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np

from remefs.index.traits import CLAIM, ECHO, SUPERSEDED
from remefs.notes.anchors import line_range
from remefs.notes.statements import cited_paths, evidence_links
from remefs.notes.terms import STOP_WORDS, terms
from remefs.search.candidates import Candidates
from remefs.search.corrections import DRIFT, Correction, Outdated
from remefs.search.pool import Mask, Pool, Scores

_AHEAD, _BEHIND, _A_NOSE = 0.7, 1.0, 0.01
_SHARE = 0.6


@dataclass(frozen=True, slots=True)
class Validity:
    hidden: Mask
    """Never shown."""
    marks: dict[int, Outdated] = field(default_factory=dict)
    heirs: dict[int, list[int]] = field(default_factory=dict)
    """For a superseded or challenged claim and for its evidence, the passages of the claims that hold instead."""
    behind: dict[int, list[int]] = field(default_factory=dict)
    """For outdated evidence, the passages of the claims that cite it.

    The other pieces of a long message are here too, and have no mark.
    """

    def reorder(self, values: Scores, coverage: Scores) -> None:
        """A question that finds what once held is asking for what holds now, so that takes its place."""
        found, others = values.copy(), ~self.hidden
        others[list(self.marks)] = False
        values[list(self.marks)] -= _BEHIND
        for old, heirs in self.heirs.items():
            claims = self.behind.get(old)
            if claims is None or 0 < _SHARE * coverage[old] <= coverage[claims].max(initial=0):
                earned = found[old] + _AHEAD
            elif old not in self.marks:
                continue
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


def standing(pool: Pool, found: Candidates, held: Mask | None) -> Validity:
    """`held` are the claims that held on the day asked for, if one was."""
    result = Validity(pool.traits & SUPERSEDED > 0)
    if held is not None:
        result.hidden[held] = False
    if found.at_hand:
        for passage, shown in pool.shown(np.flatnonzero(pool.traits & ECHO).tolist()).items():
            result.hidden[passage] |= (cited := cited_paths(shown.text)) <= found.at_hand and bool(cited)
    citing = _statements(pool) if found.corrections else {}
    # Where one passage has several marks, the strongest is written last.
    for correction in sorted(found.corrections, key=lambda each: (each.mark.forgotten, not each.mark.unsure)):
        evidence, claim = list(_evidence(pool, correction, citing)), pool.at(*correction.old_at, 0)
        result.marks.update(dict.fromkeys(evidence + claim if correction.mark.unsure else evidence, correction.mark))
        if correction.current_at and (current := pool.at(*correction.current_at, 0)):
            result.hidden[current] = False
            evidence = _with_other_pieces(pool, evidence)
            for passage in evidence:
                result.behind.setdefault(passage, []).extend(claim)
            for old in (*evidence, *claim):
                result.heirs.setdefault(old, []).extend(current)
    return result


def _with_other_pieces(pool: Pool, passages: list[int]) -> list[int]:
    """A long message is cut into passages, and the one that a question finds need not be the one with the old value."""
    lines = {(int(pool.file[passage]), int(pool.start_line[passage])) for passage in passages}
    return sorted({*passages, *(piece for place in lines for piece in pool.at(*place, 0))})


def _statements(pool: Pool) -> dict[str, list[int]]:
    """The passages that are no claims, by the links to evidence that they hold."""
    linking = np.array(["[[" in block.text or "](<" in block.text for block in pool.blocks])[pool.block]
    citing: dict[str, list[int]] = {}
    for passage, shown in pool.shown(np.flatnonzero(linking & (pool.traits & CLAIM == 0)).tolist()).items():
        for link in evidence_links(shown.text):
            citing.setdefault(link, []).append(passage)
    return citing


def _evidence(pool: Pool, correction: Correction, citing: dict[str, list[int]]) -> Iterator[int]:
    said = _words(correction.old.text)
    gone = said - _words(correction.changed_to) or said
    for file, cite in correction.cited:
        # A line can tell several things, and only the card's statement of this one is outdated.
        for passage, shown in pool.shown(citing.get(cite.link, [])).items():
            words = _words(shown.text.replace(cite.link, ""))
            if words & gone and 2 * len(words & said) >= len(said):
                yield passage
        if file is None or not (link := cite.target):
            continue
        if cite.key and not link.anchor:  # The dream found that the file no longer says it.
            continue
        lines, span = line_range(link.anchor), pool.of_file(file)
        here = np.arange(span.start, span.stop)
        if lines:
            at = here[(pool.start_line[here] <= lines[1]) & (pool.end_line[here] >= lines[0])].tolist()
            cited = [passage for passage, shown in pool.shown(at).items() if _words(shown.text) & gone]
            near = (pool.start_line[here] <= lines[1] + DRIFT) & (pool.end_line[here] >= lines[0] - DRIFT)
            here = here[near & (pool.day[here] == (correction.old.since or date.min).toordinal())]
        else:
            named = pool.shown(list(span) if link.anchor.startswith("^") else [])
            cited = [passage for passage, shown in named.items() if shown.text.rstrip().endswith(link.anchor)]
        # A page has no lines, and lines move when a file is edited. The words themselves then tell.
        yield from cited or (
            passage
            for passage, shown in pool.shown(here.tolist()).items()
            if gone and gone <= (words := _words(shown.text)) and 2 * len(words & said) >= len(said)
        )


def _words(text: str) -> set[str]:
    return set(terms(text)) - STOP_WORDS
