"""Web pages."""

import re
from collections.abc import Iterator
from typing import Any

from remefs.notes.documents.html_tables import Cell, Table
from remefs.notes.documents.lists import negative_lead
from remefs.notes.documents.markdown import paragraph
from remefs.notes.documents.telegram import is_telegram_page, read_telegram_page
from remefs.notes.encoding import decode

_UNSEEN = {"script", "style", "template", "noscript", "nav", "svg"}
_BLOCKS = set(
    "p div li ul ol table tr td th hr pre blockquote section article dt dd figcaption caption header footer main aside"
    " address summary option label button title h1 h2 h3 h4 h5 h6".split()
)


def read_html(data: bytes) -> Iterator[str]:
    from bs4 import BeautifulSoup

    page, root = _Page(), BeautifulSoup(html := decode(data), "html.parser")
    if is_telegram_page(html):
        yield from read_telegram_page(root)
        return
    for event, node in _events(root):
        if event == "text":
            page.words.append(re.sub(r"\s+", " ", node))
        elif node.name == "br":
            page.words.append("\0" if event == "start" else "")
        elif node.name in _BLOCKS:
            page.end_paragraph()
            (page.start if event == "start" else page.end)(node)
    page.end_paragraph()
    yield from page.paragraphs


def _events(root: Any) -> Iterator[tuple[str, Any]]:
    """Without recursion, since tags that are never closed nest without end."""
    from bs4.element import PreformattedString, Tag

    stack = [(root, iter(root.contents))]
    while stack:
        node = next(stack[-1][1], None)
        if node is None:
            yield "end", stack.pop()[0]
        elif not isinstance(node, Tag):
            if not isinstance(node, PreformattedString):  # Comments and declarations.
                yield "text", node
        elif node.name not in _UNSEEN:
            yield "start", node
            stack.append((node, iter(node.contents)))


class _Page:
    """The paragraphs so far, and the tables and lists that are open."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self.paragraphs: list[str] = []
        self._tables: list[Table] = []
        self._cells: list[list[str] | None] = []
        self._leads = [""]
        self._level, self._last = 0, ""

    def start(self, tag: Any) -> None:
        if tag.name in ("ul", "ol"):
            self._leads.append(negative_lead(self._last) or self._leads[-1])
        elif tag.name == "table":
            if self._tables:
                self._tables[-1].is_layout = True
            self._tables.append(Table())
            self._cells.append(None)
        elif tag.name == "tr" and self._tables:
            self._tables[-1].rows.append([])
        elif tag.name in ("td", "th") and self._tables:
            is_label = tag.name == "th" or "thead" in (tag.parent.name, tag.parent.parent.name)
            cell = Cell([], is_label, _span(tag, "colspan"), _span(tag, "rowspan"))
            self._tables[-1].rows[-1].append(cell)
            self._cells[-1] = cell.paragraphs
        self._level = int(tag.name[1]) if re.fullmatch(r"h\d", tag.name) else self._level

    def end(self, tag: Any) -> None:
        if tag.name in ("ul", "ol"):
            self._leads.pop()
            self._last = ""
        elif tag.name == "table":
            self._cells.pop()
            self._output().extend(self._tables.pop().paragraphs())
        elif re.fullmatch(r"h\d", tag.name):
            self._level = 0

    def end_paragraph(self) -> None:
        text = re.sub(r"[ \0]+", lambda gap: "\0" if "\0" in gap[0] else " ", "".join(self.words))
        self.words.clear()
        parts: list[list[str]] = []
        for line in filter(None, text.strip().split("\0")):
            if not (parts and line[0].islower() and parts[-1][-1][-1] not in ".!?"):  # A <br> inside a sentence.
                parts.append([])
            parts[-1].append(line)
        for part in parts:
            self._last = paragraph(" ".join([self._leads[-1], *part]))
            self._output().append(f"{'#' * self._level} {self._last}" if self._level else self._last)
            self._level = 0

    def _output(self) -> list[str]:
        return self.paragraphs if not self._cells or self._cells[-1] is None else self._cells[-1]


def _span(tag: Any, name: str) -> int:
    digits = re.match(r"\s*([0-9]{1,4})", tag.get(name, ""))
    return max(int(digits[1]), 1) if digits else 1
