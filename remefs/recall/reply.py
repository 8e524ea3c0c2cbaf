"""The answer to a search, as Markdown and as JSON."""

import json
import posixpath
from dataclasses import dataclass
from datetime import date

from remefs.notes.encoding import one_line

BYTES_A_TOKEN = 4


@dataclass(frozen=True, slots=True)
class Hit:
    path: str
    start_line: int
    end_line: int
    score: float
    text: str
    day: date
    headings: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Reply:
    query: str
    hits: tuple[Hit, ...] = ()
    notices: tuple[str, ...] = ()
    """Why the reply may be incomplete."""
    error: str | None = None

    def markdown(self) -> str:
        if self.error:
            return f"Bad search: {self.error}\n"
        parts = [notice_line(notice) for notice in self.notices]
        parts += [f"{heading(hit)}\n{_quoted(hit.text)}\n" for hit in self.hits] or ["Nothing found.\n"]
        return "\n".join(parts)

    def json(self) -> str:
        hits = [
            {
                "path": hit.path,
                "start_line": hit.start_line,
                "end_line": hit.end_line,
                "score": round(hit.score, 4),
                "text": hit.text,
                "date": hit.day.isoformat(),
                "headings": hit.headings,
            }
            for hit in self.hits
        ]
        reply = {"query": self.query, "hits": hits, "notices": self.notices, "error": self.error}
        return json.dumps(reply, ensure_ascii=False) + "\n"


def notice_line(notice: str) -> str:
    return f"> {notice}\n"


def heading(hit: Hit) -> str:
    """A hit's first line. What the path already says is not said again."""
    lines = f"L{hit.start_line}" if hit.start_line == hit.end_line else f"L{hit.start_line}-L{hit.end_line}"
    parts = [f"## {one_line(hit.path)}#{lines}"]
    if (day := hit.day.isoformat()) not in hit.path:
        parts.append(day)
    if hit.headings and hit.headings[-1] not in posixpath.basename(hit.path) and hit.headings[-1] != hit.text:
        parts.append(hit.headings[-1][:60])
    return " · ".join(parts)


def _quoted(text: str) -> str:
    """A note's own text must not pass for the heading of another hit."""
    return f"\n{text}".replace("\n## ", "\n\\## ")[1:]
