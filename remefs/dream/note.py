"""One lasting note, as lines. Only the lines of claims that change are rewritten."""

import functools
import json
import re

from remefs.notes.claims import Claim, claim_line, parse_claim
from remefs.notes.header import read_header
from remefs.notes.links import find_links
from remefs.notes.passages import prose_lines
from remefs.patterns import regex

RELATED, BACKLINK = "## Related", "- mentioned in:: "
_HEADING = regex(r"#{1,6}\s")
_TAGS = regex(r'tags: (\[(?:"[\w/-]+"(?:, (?=")|(?=\])))*\])')
_MOST_TAGS = 12


class NoteLine:
    """A line of a note, which may be a claim."""

    def __init__(self, note: "LastingNote", text: str, prose: bool = True) -> None:
        self.note = note
        self.text = text
        self.prose = prose
        self.gone = False
        self.heading = ""
        """The nearest one above it."""

    @functools.cached_property
    def parsed(self) -> Claim | None:
        return parse_claim(self.text) if self.prose else None

    @property
    def claim(self) -> Claim:
        assert self.parsed
        return self.parsed

    def rewrite(self, claim: Claim) -> None:
        self.text, self.parsed, self.note.changed = claim_line(claim), claim, True


class LastingNote:
    """A note that holds claims, open for changes."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.changed = False
        texts = text.removesuffix("\n").split("\n")
        self.header = read_header(texts)
        flags = [prose for _, _, prose in prose_lines([*texts, ""], self.header.lines)]
        self.can_grow = flags[-1] and "\0" not in text and not self.header.values("seal")
        """Not if it ends inside a block of code, is no text, or is a summary."""
        self.lines = [NoteLine(self, *pair) for pair in zip(texts, [False] * self.header.lines + flags, strict=False)]
        self.as_read = list(self.lines)
        # MEMORY.md and its archive can be long, so a part is found without reading down to it.
        self._headings: dict[str, NoteLine] = {}
        self._last_added: dict[str, NoteLine] = {}
        heading = ""
        for line in self.lines:
            if _is_heading(line):
                self._headings.setdefault(heading := line.text.strip(), line)
            line.heading = heading

    @property
    def name(self) -> str:
        return next(iter(self.header.values("name", "title")), self.path.rpartition("/")[2].removesuffix(".md"))

    @property
    def claims(self) -> list[NoteLine]:
        return [line for line in self.lines if line.parsed]

    @property
    def text(self) -> str:
        return "".join(f"{line.text}\n" for line in self.lines)

    def add(self, text: str, heading: str = "") -> NoteLine:
        """At the end of the part under `heading`, which is made if need be. With none, above the related notes."""
        lines = self.lines
        last = self._last_added.get(heading)
        top = last if last and not last.gone else self._headings.get(heading or RELATED)
        start = lines.index(top) if top else None
        if not heading:
            end = len(lines) if start is None else start
        elif start is None:
            if lines[-1].text.strip():
                lines.append(NoteLine(self, ""))
            lines.append(NoteLine(self, heading))
            self._headings[heading], end = lines[-1], len(lines)
        else:
            end = next((n for n in range(start + 1, len(lines)) if _is_heading(lines[n])), len(lines))
        while end and not lines[end - 1].text.strip():
            end -= 1
        new, above = NoteLine(self, text), lines[end - 1].text if end else ""
        lines[end:end] = [new] if re.match(r"\s*(?:[-*+]|\d+[.)])\s|$", above) else [NoteLine(self, ""), new]
        if heading:
            self._last_added[heading] = new
        new.heading, self.changed = heading, True
        return new

    def remove(self, line: NoteLine) -> None:
        self.lines.remove(line)
        line.gone = self.changed = True

    def drop_if_empty(self, heading: str) -> None:
        if heading not in self._headings:
            return
        start = self.lines.index(self._headings[heading])
        end = next((n for n in range(start + 1, len(self.lines)) if self.lines[n].text.strip()), len(self.lines))
        if end == len(self.lines) or self.lines[end].text.startswith("## "):
            del self.lines[start:end], self._headings[heading]

    def mentioned_in(self) -> list[str]:
        marked = [line.text for line in self.lines if line.text.startswith(BACKLINK)]
        return [link.target for text in marked for link in find_links(text, 0)]

    def add_tags(self, tags: tuple[str, ...]) -> None:
        """Only to a list that is still as the dream wrote it."""
        for line in self.lines[: self.header.lines] if self.header.values("writer") == ["dream"] else ():
            if match := _TAGS.fullmatch(line.text):
                old = json.loads(match[1])
                if new := [tag for tag in tags if tag not in old][: max(0, _MOST_TAGS - len(old))]:
                    line.text, self.changed = f"tags: {json.dumps([*old, *new], ensure_ascii=False)}", True


def new_note(name: str, kind: str) -> str:
    return f"---\nname: {json.dumps(name, ensure_ascii=False)}\nkind: {kind}\ntags: []\nwriter: dream\n---\n"


def _is_heading(line: NoteLine) -> bool:
    return line.prose and bool(_HEADING.match(line.text))
