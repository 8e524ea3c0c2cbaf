"""The answer to a search, as Markdown and as JSON."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, NamedTuple

from remefs.notes.documents.convert import place_in
from remefs.notes.encoding import one_line
from remefs.notes.masks import Mask
from remefs.notes.quoting import inert, inline, quoted
from remefs.patterns import regex
from remefs.search.corrections import Outdated
from remefs.search.notices import UNTOLD, WEAK, Notice

BYTES_A_TOKEN = 4
_QUOTED = 120
_LINES_IN_A_NAME = regex(r"#(?=L\d)")


class Hit(NamedTuple):
    path: str
    start_line: int
    end_line: int
    score: float
    text: str
    day: date
    headings: tuple[str, ...]
    best: int
    """Its best passage's place in the search's pool."""
    minute: int = -1
    """Of the day, if it starts with a message."""
    same_as: str = ""
    """The path and lines of the same words in an earlier hit."""
    evidence: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    channels: Mapping[str, float] = {}
    outdated: Outdated | None = None
    space: str = ""
    """The name of its space. The root's is empty."""
    elsewhere: bool = False
    """It is from another space than the caller's."""

    @property
    def repeat(self) -> bool:
        return bool(self.same_as)


@dataclass(frozen=True, slots=True)
class Reply:
    query: str
    hits: tuple[Hit, ...] = ()
    notices: tuple[Notice, ...] = ()
    error: str | None = None
    further: str = ""
    """Where to look next."""
    mask: Mask = field(default_factory=Mask)

    @property
    def weak(self) -> bool:
        return self.unrelated or UNTOLD in self.notices

    @property
    def unrelated(self) -> bool:
        """Weak, and not even on the question's subject."""
        return WEAK in self.notices

    def for_limited_caller(self) -> "Reply":
        """With notices that tell of nothing but what its hits show."""
        notices = [
            Notice(notice.for_limited) if notice.for_limited else notice
            for notice in self.notices
            if not notice.guess or any(notice.guess.casefold() in self.mask(hit.text).casefold() for hit in self.hits)
        ]
        return replace(self, notices=tuple(notices))

    def markdown(self) -> str:
        if self.error:
            return self.mask(f"Bad search: {inline(self.error)}\n")
        parts = [notice_line(notice.text) for notice in self.notices]
        parts += map(render_hit, self.hits) if self.hits else ["Nothing found.\n"]
        return self.mask("\n".join([*parts, notice_line(self.further)] if self.further else parts))

    def data(self) -> dict[str, Any]:
        hits = [
            {
                "path": hit.path,
                **({"space": hit.space} if hit.space else {}),
                "start_line": hit.start_line,
                "end_line": hit.end_line,
                "score": round(hit.score, 5),
                "text": hit.text,
                "date": hit.day.isoformat(),
                "time": _clock(hit) if hit.minute >= 0 else None,
                **place_in(hit.path, hit.headings),
                "headings": list(hit.headings),
                "repeat": hit.repeat,
                "outdated": _mark_data(hit.outdated, partly=False),
                "partly_outdated": _mark_data(hit.outdated, partly=True),
                "evidence": list(hit.evidence),
                "links": list(hit.links),
                "channels": dict(hit.channels),
            }
            for hit in self.hits
        ]
        reply = {
            "query": self.query,
            "hits": hits,
            "weak": self.weak,
            "notices": [notice.text for notice in self.notices],
            "error": self.error,
        }
        return dict(self.mask.within(reply)) if self.mask else reply

    def json(self) -> str:
        return inert(json.dumps(self.data(), ensure_ascii=False)) + "\n"


def notice_line(notice: str) -> str:
    return f"> {inline(notice)}\n"


def mark_line(mark: Outdated) -> str:
    named = " ".join(filter(None, (_quote(mark.text), one_line(mark.claim))))
    since, meant = f" since {mark.since}" if mark.since else "", _quote(mark.statement)
    if mark.partly:
        changed = f"{'may have' if mark.unsure else 'has'} changed{since}"
        said = f"Outdated in part: {meant or 'another thing told here'} {changed}{f': {named}' if named else '.'}"
    elif mark.unsure:
        replaced = f"{meant} was perhaps replaced" if meant else "perhaps replaced"
        said = f"May be outdated{since}: {replaced} by {named or 'something that was said later.'}"
    elif named:
        said = f"Outdated{since}: {f'{meant} was ' if meant else ''}replaced by {named}"
    else:
        said = f"Outdated{since}: {meant or 'this'} no longer holds."
    others = ", ".join(_quote(words, _QUOTED // 2) for words in mark.others)
    return notice_line(said) + (notice_line(f"Also outdated here: {others}") if others else "")


def _quote(words: str, most: int = _QUOTED) -> str:
    clipped = words if len(words) <= most else words[:most] + "…"
    return clipped and f'"{clipped}"'


def _mark_data(mark: Outdated | None, *, partly: bool) -> dict[str, object] | None:
    if not mark or mark.partly != partly:
        return None
    since = mark.since.isoformat() if mark.since else None
    quotes = {"statement": mark.statement, "others": list(mark.others)}
    data = {"since": since, "replaced_by": mark.claim or None, "text": mark.text or None, "unsure": mark.unsure}
    return {**data, **{key: value for key, value in quotes.items() if value}}


def size_of(hit: Hit) -> int:
    """The bytes that it takes in a reply."""
    return len(render_hit(hit).encode(errors="backslashreplace")) + 1


def _clock(hit: Hit) -> str:
    return f"{hit.minute // 60:02}:{hit.minute % 60:02}"


def place_of(hit: Hit) -> str:
    lines = f"L{hit.start_line}" if hit.start_line == hit.end_line else f"L{hit.start_line}-L{hit.end_line}"
    # A file's name must not seem to end early, at lines of its own choosing.
    return "\\#".join(_LINES_IN_A_NAME.split(one_line(hit.path))) + f"#{lines}"


def render_hit(hit: Hit) -> str:
    """What the path already says is not said again, and a note's text cannot pass for a heading or a notice."""
    heading = f"## {place_of(hit)}"
    if (day := hit.day.isoformat()) not in hit.path:
        heading += f" · {day}"
    if hit.minute >= 0:
        heading += f" {_clock(hit)}"
    if hit.elsewhere:
        heading += f" · from space {inline(hit.space[:_QUOTED])}" if hit.space else " · from the root"
    if hit.headings and hit.headings[-1] not in hit.path.rpartition("/")[2] and hit.headings[-1] != hit.text:
        heading += f" · {inline(hit.headings[-1][:60])}"
    text = f"{quoted(hit.text)}\n"
    if hit.repeat:
        text = min(text, notice_line(f"The same words as {hit.same_as}"), key=len)
    return f"{heading}\n{mark_line(hit.outdated) if hit.outdated else ''}{text}"
