"""Health and safety, the profile, the open items and what bears on a query, packed for a prompt."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from remefs.context.fence import fenced
from remefs.context.profile import HEALTH_TITLE
from remefs.context.prompts import only_assents, read_prompt
from remefs.context.sizes import Measure, fitting, largest, plain_size
from remefs.layout import PROCEDURE, SESSION, is_in, split_base
from remefs.notes.credentials.hiding import STAND_IN, hide
from remefs.notes.encoding import one_line
from remefs.search.reply import BYTES_A_TOKEN, Hit, Reply, render_hit

_FACTS, _EPISODES, _PROCEDURES = _PARTS = ("Facts", "Past episodes", "Procedures")
_PROFILE_SHARE, _ITEMS_SHARE = 0.25, 0.12
_LINKED_HEALTH_SHARE, _HEALTH_SHARE, _ALWAYS_FOR_HEALTH = 0.2, 0.5, 1200
"""Beyond the first share the links go. The second binds only above so many bytes."""
_LEAST_WORTH = 0.02
"""Beside the best hit's 1."""
_MOST_WEAK, _FOR_THE_KNOWN = 3, 500
Search = Callable[[str, Iterable[tuple[str, str]]], Reply]


@dataclass(frozen=True, slots=True)
class Briefer:
    """Gathers the memory that goes with a prompt."""

    search: Search
    profile: Callable[[int], str]
    """Within so many tokens. It leaves out health and safety, and is empty if nothing else is known."""
    open_items: Callable[[], list[str]]
    health: Callable[[], list[tuple[str, str]]] = list
    """Lines, the gravest first, each with its link and without."""

    def context(
        self,
        query: str,
        budget: int,
        *,
        standing: bool = True,
        is_known: Callable[[Hit], bool] = lambda hit: False,
        size: Measure = plain_size,
    ) -> str:
        """At most `budget` tokens by `size`. Hits that are `is_known` stand in the prompt already, and are left out."""
        room = budget * BYTES_A_TOKEN - size(fenced(" "))
        if room <= 0:
            return ""
        health = _health_part(self.health(), room, size)
        room, text = room - size(health), ""
        if standing:
            alone = 1 if query.strip() else 2.5
            profile = self.profile(int(alone * _PROFILE_SHARE * room / BYTES_A_TOKEN))
            text = "".join(fitting(profile.splitlines(keepends=True), int(alone * _PROFILE_SHARE * room * 1.1), size))
            items = [f"- {one_line(item)}\n" for item in self.open_items()]
            share = int(alone * _ITEMS_SHARE * room) - size(_part("Open items", [""]))
            text += _part("Open items", fitting(items, share, size))
        hits = [hit for hit in self._hits(query, budget, is_known) if hit.outdated or hit.text not in health + text]
        rest = text + _shared_out(hits, room - size(text), size)
        return fenced(health + rest.lstrip("\n") if health else rest)

    def _hits(self, query: str, budget: int, is_known: Callable[[Hit], bool]) -> list[Hit]:
        # Masked first, since a secret may not be known for one once the prompt has been taken apart.
        if not (prompt := read_prompt(hide.text(query).replace(STAND_IN, ""))).query:
            return []
        reply = self.search(prompt.query, [("budget", str(min(2 * budget + _FOR_THE_KNOWN, 20_000)))])
        hits, weak = [hit for hit in reply.hits if not hit.repeat and not is_known(hit)], reply.unrelated
        hits = [hit for hit in hits if not ((hit.outdated and hit.outdated.forgotten) or only_assents(hit.text))]
        if weak or prompt.is_long:
            # Each sentence of a long prompt has a best hit, however little it has to do with it.
            hits = [hit for hit in hits if prompt.is_echoed_in(hit.text) or (hit is reply.hits[0] and not weak)]
        # Scores fall steeply, so one clear fact would hide the episode and the procedure that go with it.
        leaders = [hit for hit in {_kind(hit): hit for hit in reversed(hits)}.values() if prompt.is_echoed_in(hit.text)]
        hits = [hit for hit in hits if hit.score >= _LEAST_WORTH * hits[0].score or hit in leaders]
        return list(map(_without_secrets, hits[:_MOST_WEAK] if weak else hits))


def _health_part(lines: list[tuple[str, str]], room: int, size: Measure) -> str:
    """No search finds the sesame allergy from "a hummus recipe", so it goes with every prompt, before all else."""
    title = f"# {HEALTH_TITLE}\n"
    shown = [linked for linked, _ in lines]
    if size(title + "".join(shown)) > _LINKED_HEALTH_SHARE * room:
        most = min(room, max(_ALWAYS_FOR_HEALTH, int(_HEALTH_SHARE * room)))
        shown = fitting((bare for _, bare in lines), most - size(title + "\n"), size)
    return title + "".join(shown) + "\n" if shown else ""


def _without_secrets(hit: Hit) -> Hit:
    mark = hit.outdated and hit.outdated.masked(hide.text, hit.text)
    return hit._replace(text=hide.text(hit.text), headings=tuple(map(hide.text, hit.headings)), outdated=mark)


def _kind(hit: Hit) -> str:
    path = split_base(hit.path)[1]
    if is_in(path, PROCEDURE) or any(heading.startswith("procedure:") for heading in hit.headings):
        return _PROCEDURES
    return _EPISODES if is_in(path, SESSION) or "#event" in hit.text else _FACTS


def _shared_out(hits: list[Hit], room: int, size: Measure) -> str:
    """Each kind gets a share by its best hit's worth. What a kind does not use goes to the best of the rest."""
    kinds, best = list(map(_kind, hits)), dict[str, float]()
    for kind, hit in zip(kinds, hits, strict=True):
        best[kind] = max(best.get(kind, 0), max(1e-9, hit.score) ** 0.5)
    room -= sum(size(_part(kind, [""])) for kind in best)
    shares = {kind: room * worth / sum(best.values()) for kind, worth in best.items()}
    entries, chosen = [render_hit(hit) for hit in hits], dict[int, str]()
    for within_shares in (True, False):
        for n, (kind, entry) in enumerate(zip(kinds, entries, strict=True)):
            if not n and size(entry) > room > 200:
                entry = _clipped(entry, room, size)
            if n not in chosen and size(entry) <= (min(room, shares[kind]) if within_shares and n else room):
                chosen[n] = entry
                room -= size(entry)
                shares[kind] -= size(entry)
    return "".join(_part(kind, [chosen[n] for n in sorted(chosen) if kinds[n] == kind]) for kind in _PARTS)


def _part(title: str, entries: list[str]) -> str:
    return f"\n# {title}\n{''.join(entries)}" if entries else ""


def _clipped(entry: str, room: int, size: Measure) -> str:
    return entry[: largest(room, lambda n: size(entry[:n] + "…\n") <= room) or 0] + "…\n"
