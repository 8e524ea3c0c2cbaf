"""Fill a budget with the best passages, and join neighbours under one heading."""

from dataclasses import replace
from datetime import date

from remefs.index.claim_notes import without_id
from remefs.notes.encoding import clean
from remefs.notes.masks import Mask
from remefs.search.filters import Filtered
from remefs.search.origins import Origin, at_the_root
from remefs.search.pool import Pool
from remefs.search.reply import Hit, mark_line, place_of, size_of

_HEADING_GUESS = 40
_FIRST_SHARE = 2000
"""Bytes. What a reader sees first is chosen on its own, so that no weak neighbour is joined into it."""
_MOST_MISSES = 5


class Packer:
    def __init__(self, pool: Pool, sifted: Filtered, mask: Mask, origin: Origin = at_the_root) -> None:
        self._origin = origin
        self._sifted = sifted
        self._mask = mask
        self.spare = 0
        """The room that `pack` left."""
        self._shown = pool.shown([*sifted.order, *sifted.repeats])
        self._marks = {p: m.masked(mask, self._shown[p].text) for p, m in sifted.marks.items() if p in self._shown}
        marks = {p: mark.unquoted() for p, mark in self._marks.items()}
        self._joins = {
            p
            for p, here in self._shown.items()
            if here.adjoins(self._shown.get(p - 1)) and pool.follows[p] and marks.get(p) == marks.get(p - 1)
        }

    def pack(self, room: int, most_hits: int | None) -> list[Hit]:
        """Hits that take at most `room` bytes as Markdown, best first."""
        order = self._sifted.order
        hits: list[Hit] = []
        for share in (room,) if most_hits or room < 2 * _FIRST_SHARE else (_FIRST_SHARE, room):
            chosen = self._choose(order, min(share, room), most_hits)
            order = [passage for passage in order if passage not in chosen]
            for hit in sorted(map(self._join, self._runs(chosen)), key=lambda hit: -hit.score):
                size = size_of(hit)
                if size <= room or not hits:
                    hits.append(hit if size <= room else _clipped(hit, len(hit.text.encode()) - (size - room)))
                    room -= size
        packed = set(self._sifted.order) - set(order) if self._sifted.repeats else set()
        hits.sort(key=lambda hit: -hit.score)
        for passage, original in list(self._sifted.repeats.items())[: most_hits - len(hits) if most_hits else None]:
            if original not in packed:
                continue
            hit = self._join([passage])
            hit = hit._replace(same_as=place_of(self._join([original])), score=min(hit.score, hits[-1].score))
            if size_of(hit) <= room:
                hits.append(hit)
                room -= size_of(hit)
        self.spare = max(0, room)
        return hits

    def _choose(self, order: list[int], room: int, most_hits: int | None) -> set[int]:
        chosen: set[int] = set()
        hits = misses = 0
        for passage in order:
            joined = (passage - 1 in chosen and passage in self._joins) + (
                passage + 1 in chosen and passage + 1 in self._joins
            )
            size = len(self._shown[passage].text.encode()) + 2 + (1 - joined) * _HEADING_GUESS
            if passage in self._marks and not joined:
                size += len(mark_line(self._marks[passage]).encode(errors="replace"))
            if most_hits and hits + 1 - joined > most_hits:
                break
            if size <= room or not chosen:
                chosen.add(passage)
                room -= size
                hits += 1 - joined
            elif (misses := misses + 1) > _MOST_MISSES:
                break
        return chosen

    def _runs(self, chosen: set[int]) -> list[list[int]]:
        runs: list[list[int]] = []
        for passage in sorted(chosen):
            if passage - 1 in chosen and passage in self._joins:
                runs[-1].append(passage)
            else:
                runs.append([passage])
        return runs

    def _join(self, run: list[int]) -> Hit:
        first = last = self._shown[run[0]]
        text = first.text
        for passage in run[1:]:
            shown = self._shown[passage]
            if shown.start_line == last.end_line:  # Each piece of a long claim ends with its id.
                text = without_id(text)
            # Messages of a JSON file can share a line, as the pieces of one long paragraph do.
            gap = shown.start_line - last.end_line or shown.text.startswith(("user: ", "assistant: "))
            text, last = text + "\n" * min(2, gap) + shown.text, shown
        best = max(run, key=self._sifted.worth.__getitem__)
        worth, day = self._sifted.worth[best], date.fromordinal(first.day)
        headings = tuple(filter(None, self._mask(first.headings).split("\n")))
        marks = [self._marks[passage] for passage in (best, *run) if passage in self._marks]
        mark = max(marks, key=lambda mark: bool(mark.statement), default=None)
        space, elsewhere = self._origin(first.path)
        place, masked = (first.path, first.start_line, last.end_line), self._mask(text)
        return Hit(
            *place,
            worth,
            masked,
            day,
            headings,
            best,
            first.minute,
            outdated=mark,
            space=clean(space),
            elsewhere=elsewhere,
        )


def _clipped(hit: Hit, room: int) -> Hit:
    if hit.outdated:
        shorter = hit._replace(outdated=replace(hit.outdated.unquoted(), text=""))
        hit, room = shorter, room + size_of(hit) - size_of(shorter)
        if room >= len(hit.text.encode()):
            return hit
    return hit._replace(text=hit.text.encode()[: max(0, room - 3)].decode(errors="ignore") + "…")
