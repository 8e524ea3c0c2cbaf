"""The profile, the open items and what bears on a query, packed for a prompt."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from remefs.memory.context.fence import FENCE_SIZE, fenced
from remefs.memory.cues import content_terms
from remefs.notes.encoding import one_line
from remefs.recall.reply import BYTES_A_TOKEN, WEAK, Hit, Reply, render_hit

_FACTS, _EPISODES, _PROCEDURES = _PARTS = ("Facts", "Past episodes", "Procedures")
_PROFILE_SHARE, _ITEMS_SHARE = 0.25, 0.12
_LEAST_WORTH = 0.02
"""Beside the best hit's 1."""
_LONGEST_QUERY = 1000
Search = Callable[[str, Iterable[tuple[str, str]]], Reply]


@dataclass(frozen=True, slots=True)
class Briefer:
    search: Search
    profile: Callable[[int], str]
    """Within so many tokens. Empty if nothing is known."""
    open_items: Callable[[], list[str]]

    def context(
        self, query: str, budget: int, *, standing: bool = True, is_known: Callable[[Hit], bool] = lambda hit: False
    ) -> str:
        """At most `budget` tokens. Hits that are `is_known` stand in the prompt already, and are left out."""
        room, text = budget * BYTES_A_TOKEN - FENCE_SIZE, ""
        if standing:
            alone = 1 if query.strip() else 2.5
            text = self.profile(int(alone * _PROFILE_SHARE * room / BYTES_A_TOKEN))
            items = [f"- {one_line(item)}\n" for item in self.open_items()]
            text += _part(
                "Open items", _fitting(items, int(alone * _ITEMS_SHARE * room) - _size(_part("Open items", [""])))
            )
        room -= _size(text)
        hits = [hit for hit in self._hits(query, budget, is_known) if hit.text not in text]
        return fenced(text + _shared_out(hits, room))

    def _hits(self, query: str, budget: int, is_known: Callable[[Hit], bool]) -> list[Hit]:
        # A long prompt says what it wants at its start or its end.
        half = _LONGEST_QUERY // 2
        query = (query if len(query) <= _LONGEST_QUERY else f"{query[:half]} {query[-half:]}").replace('"', " ")
        if not content_terms(query):
            return []
        reply = self.search(query, [("budget", str(min(2 * budget, 20_000)))])
        hits = [] if WEAK in reply.notices else [hit for hit in reply.hits if not hit.repeat and not is_known(hit)]
        return [hit for hit in hits if hit.score >= _LEAST_WORTH * hits[0].score]


def _kind(hit: Hit) -> str:
    if hit.path.startswith("digest/procedure/") or any(heading.startswith("procedure:") for heading in hit.headings):
        return _PROCEDURES
    return _EPISODES if hit.path.startswith("session/") or "#event" in hit.text else _FACTS


def _shared_out(hits: list[Hit], room: int) -> str:
    """Each kind gets a share by its best hit's worth. What a kind does not use goes to the best of the rest."""
    best = {kind: max(hit.score for hit in hits if _kind(hit) == kind) ** 0.5 for kind in map(_kind, hits)}
    room -= sum(_size(_part(kind, [""])) for kind in best)
    shares = {kind: room * worth / sum(best.values()) for kind, worth in best.items()}
    entries, chosen = [render_hit(hit) for hit in hits], dict[int, str]()
    for within_shares in (True, False):
        for n, (hit, entry) in enumerate(zip(hits, entries, strict=True)):
            if not n and _size(entry) > room > 200:
                entry = entry.encode()[: room - 4].decode(errors="ignore") + "…\n"
            if n not in chosen and _size(entry) <= (min(room, shares[_kind(hit)]) if within_shares and n else room):
                chosen[n] = entry
                room -= _size(entry)
                shares[_kind(hit)] -= _size(entry)
    return "".join(_part(kind, [chosen[n] for n in sorted(chosen) if _kind(hits[n]) == kind]) for kind in _PARTS)


def _part(title: str, entries: list[str]) -> str:
    return f"\n# {title}\n{''.join(entries)}" if entries else ""


def _fitting(entries: list[str], room: int) -> list[str]:
    return [entry for entry in entries if _size(entry) <= room and (room := room - _size(entry)) >= 0]


def _size(text: str) -> int:
    return len(text.encode(errors="backslashreplace"))
