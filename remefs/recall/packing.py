"""Fill a budget with the best passages, and join neighbours under one heading."""

from dataclasses import replace
from datetime import date

import numpy as np

from remefs.recall.pool import Pool, Scores
from remefs.recall.reply import Hit, heading

_HEADING_GUESS = 45
_FIRST_SHARE = 2000
"""Bytes. What a reader sees first is chosen on its own, so that no weak neighbour is joined into it."""


def pack(pool: Pool, scores: Scores, room: int, most_hits: int | None) -> tuple[Hit, ...]:
    """Hits that take at most `room` bytes as Markdown, best first. Passages that score 0 are left out."""
    order = np.argsort(-scores, kind="stable")[: min(np.count_nonzero(scores > 0), room // 20 + 10)].tolist()
    hits: list[Hit] = []
    for share in (room,) if most_hits or room < 2 * _FIRST_SHARE else (_FIRST_SHARE, room):
        chosen = _choose(pool, order, min(share, room), most_hits)
        order = [passage for passage in order if passage not in chosen]
        for hit in sorted((_join(pool, scores, run) for run in _runs(pool, chosen)), key=lambda hit: -hit.score):
            overhead = len(heading(hit).encode(errors="backslashreplace")) + 3
            size = overhead + len(hit.text.encode()) + hit.text.count("## ")
            if size <= room or not hits:
                hits.append(hit if size <= room else _clipped(hit, room - overhead))
                room -= size
    return tuple(sorted(hits, key=lambda hit: -hit.score))


def _choose(pool: Pool, order: list[int], room: int, most_hits: int | None) -> set[int]:
    chosen: set[int] = set()
    hits = misses = 0
    for passage in order:
        joined = (passage - 1 in chosen and _joins(pool, passage)) + (
            passage + 1 in chosen and _joins(pool, passage + 1)
        )
        size = len(pool.text(passage).encode()) + 2 + (1 - joined) * _HEADING_GUESS
        if most_hits and hits + 1 - joined > most_hits:
            break
        if size <= room or not chosen:
            chosen.add(passage)
            room -= size
            hits += 1 - joined
        elif (misses := misses + 1) > 5:
            break
    return chosen


def _joins(pool: Pool, passage: int) -> bool:
    """Whether it can be shown under the heading of the passage before it."""
    before = passage - 1
    return bool(pool.follows[passage] and pool.day[passage] == pool.day[before] and pool.same_section(before, passage))


def _runs(pool: Pool, chosen: set[int]) -> list[list[int]]:
    runs: list[list[int]] = []
    for passage in sorted(chosen):
        if passage - 1 in chosen and _joins(pool, passage):
            runs[-1].append(passage)
        else:
            runs.append([passage])
    return runs


def _join(pool: Pool, scores: Scores, run: list[int]) -> Hit:
    first, last = run[0], run[-1]
    text = pool.text(first)
    for passage in run[1:]:
        text += "\n" * min(2, int(pool.start_line[passage] - pool.end_line[passage - 1])) + pool.text(passage)
    lines = int(pool.start_line[first]), int(pool.end_line[last])
    score = float(max(scores[passage] for passage in run))
    return Hit(pool.path(first), *lines, score, text, date.fromordinal(pool.day[first]), pool.headings(first))


def _clipped(hit: Hit, room: int) -> Hit:
    room -= hit.text.encode()[: max(0, room)].count(b"## ")
    return replace(hit, text=hit.text.encode()[: max(0, room - 8)].decode(errors="ignore") + "…")
