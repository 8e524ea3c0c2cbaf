"""Cut lines of text into passages: paragraphs and list items that know their lines and headings.

This is a line scanner rather than a Markdown parser, which would take most of the time of indexing.
"""

import copy
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date, time

from remefs.notes.dates import find_date
from remefs.patterns import regex

MAX_PASSAGE = 1200
"""Characters. A longer paragraph is cut between lines, a longer line between sentences."""
_MAX_JOINED = 700
_HEADING = regex(r" {0,3}(#{1,6})(?:[ \t]+|$)")
_ITEM = regex(r"\s*(?:[-*+]|\d{1,9}[.)])\s")
_FENCE = regex(r"\s*(`{3,}(?!.*`)|~{3,})")
_RULE = regex(r" {0,3}(?:-{3,}|={3,}|\*{3,}|_{3,})\s*$")
_SENTENCE_END = regex(r"[.!?]\s+|[。！？；]")
_CLOSERS = tuple(".!?。！？")


@dataclass(slots=True)
class Passage:
    """A piece of a note that search can return, with its lines."""

    text: str
    start_line: int
    end_line: int
    headings: tuple[str, ...] = ()
    day: date | None = None
    speaker: str | None = None
    clock: time | None = None


def prose_lines(lines: list[str], first: int = 0) -> Iterator[tuple[int, str, bool]]:
    """Each line from index `first` with its number, and whether it is outside fenced code."""
    fence = ""
    for number, line in enumerate(lines[first:], first + 1):
        if fence:
            if line.lstrip().startswith(fence) and not line.strip().strip(fence[0]):
                fence = ""
            yield number, line, False
        elif ("```" in line or "~~~" in line) and (match := _FENCE.match(line[:200])):
            fence = match[1]
            yield number, line, False
        else:
            yield number, line, True


def linking_lines(lines: list[str], header_lines: int) -> Iterator[tuple[int, str, bool]]:
    """Like `prose_lines`, with the frontmatter. A fence that is left open there ends with it."""
    yield from prose_lines(lines[:header_lines])
    yield from prose_lines(lines, header_lines)


def split_passages(
    lines: list[str], first: int = 0, *, markdown: bool = True, alone: Collection[int] = ()
) -> list[Passage]:
    """Nothing is joined to the list items on the lines that are `alone`."""
    splitter = Splitter(markdown)
    splitter.take(lines[first:], first, alone)
    return splitter.finish()


def cut(line: str) -> Iterator[str]:
    """Pieces of at most `MAX_PASSAGE` characters that add up to `line`."""
    start = 0
    while len(line) - start > MAX_PASSAGE:
        earliest, latest = start + MAX_PASSAGE // 3, start + MAX_PASSAGE
        ends = [match.end() for match in _SENTENCE_END.finditer(line, earliest, latest)]
        end = ends[-1] if ends else line.rfind(" ", earliest, latest) + 1 or latest
        yield line[start:end]
        start = end
    yield line[start:]


def _without_closing_marks(title: str) -> str:
    """They stand after a space, so `C#` keeps its own."""
    bare = title.rstrip().rstrip("#")
    return (title if bare[-1:].strip() else bare).rstrip()


def _reads_as_a_title(passage: Passage) -> bool:
    """People also put `---` straight under a sentence, and mean a rule."""
    text = passage.text
    return len(text) < 80 and not ("\n" in text or ": " in text or _ITEM.match(text) or text.endswith(_CLOSERS))


class Splitter:
    """Takes a text's lines in parts, none of which starts in fenced code."""

    def __init__(self, markdown: bool) -> None:
        self._markdown = markdown
        self._code_line = 0
        self.has_begun = False
        self.in_code = False
        """Whether the last part ended in fenced code."""
        self._passages: list[Passage] = []
        self._open: Passage | None = None
        self._trail: list[tuple[int, str, date | None]] = []
        self._headings: tuple[str, ...] = ()
        self._day: date | None = None
        self._bare_heading: Passage | None = None
        self._bare_before_line: Passage | None = None

    def copy(self) -> "Splitter":
        """Only the open passage can still change."""
        twin = copy.copy(self)
        twin._passages = self._passages.copy()
        if self._open:
            twin._open = twin._passages[-1] = copy.copy(self._open)
        return twin

    def since_last_of(self, firsts: list[Passage]) -> tuple["Splitter", int]:
        """A copy that starts at the last of these passages which no further line can change, and which one that is."""
        places = {id(passage): n for n, passage in enumerate(self._passages) if passage is not self._open}
        last = next((n for n in reversed(range(len(firsts))) if id(firsts[n]) in places), 0)
        twin = self.copy()
        del twin._passages[: places[id(firsts[last])] if last else 0]
        return twin, last

    def take(self, lines: list[str], above: int, alone: Collection[int] = ()) -> None:
        """`above` is the number of the line before them."""
        markdown, prose = self._markdown, True
        for count, line, prose in prose_lines([*lines, ""]):
            if count > len(lines):  # Only to learn whether a fence is open.
                break
            number = above + count
            if not line or line.isspace():
                self.close()
            elif not prose:
                self.add(line, number)
                self._code_line = number
            elif markdown and (match := _HEADING.match(line)):
                self.heading(len(match[1]), _without_closing_marks(line[match.end() :]), number)
            elif markdown and _RULE.match(line):
                self.rule(line.strip()[0], may_underline=number != self._code_line + 1)
            else:
                if _ITEM.match(line):
                    self.close()
                self.add(line, number)
                if number in alone:
                    self.close()
        self.has_begun, self.in_code = True, not prose

    def add(self, line: str, number: int) -> None:
        self._bare_before_line, self._bare_heading = self._bare_heading, None
        if current := self._open:
            # Lines added by `echo >>` have no blank line between them, so whole sentences part sooner.
            limit = _MAX_JOINED // 3 if current.text.endswith(_CLOSERS) else _MAX_JOINED
            if len(current.text) + len(line) <= limit:
                current.text += "\n" + line
                current.end_line = number
                return
        for piece in cut(line):
            self._open = Passage(piece, number, number, self._headings, self._day)
            self._passages.append(self._open)

    def close(self) -> None:
        self._open = None

    def rule(self, mark: str, *, may_underline: bool) -> None:
        above = self._open
        if above and may_underline and mark in "=-" and _reads_as_a_title(above):
            self._passages.pop()
            self._bare_heading = self._bare_before_line
            self.heading(1 if mark == "=" else 2, above.text.strip(), above.start_line)
        self.close()

    def heading(self, level: int, title: str, number: int) -> None:
        self.close()
        if not title or self._trail and level <= self._trail[-1][0]:
            self._keep_bare_heading()
        self._trail = [entry for entry in self._trail if entry[0] < level] + [(level, title[:200], find_date(title))]
        self._headings = tuple(text for _, text, _ in self._trail if text)
        self._day = next((day for _, _, day in reversed(self._trail) if day), None)
        self._bare_heading = None
        if len(title) > 200:
            self.add(title, number)
        elif title:
            self._bare_heading = Passage(title, number, number, self._headings, self._day)

    def finish(self) -> list[Passage]:
        self._keep_bare_heading()
        return self._passages

    def _keep_bare_heading(self) -> None:
        """A heading with nothing under it must be found too."""
        if self._bare_heading:
            self._passages.append(self._bare_heading)
