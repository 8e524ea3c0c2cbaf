"""Word's documents, read from their XML: libraries refuse Strict files and templates, and leave much out."""

import email
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from remefs.notes.documents.drawings import FIGURES, figure, words
from remefs.notes.documents.grid import Grid
from remefs.notes.documents.html import read_html
from remefs.notes.documents.markdown import comment, paragraph
from remefs.notes.documents.numbering import WordLists
from remefs.notes.documents.package import Package, Part, outermost, setting
from remefs.notes.documents.rtf import read_rtf

_LONGEST_QUOTE = 120


def read_word(data: bytes) -> Iterator[str]:
    main = Package(data).main("document")
    reader = _Reader(main)
    yield from reader.blocks(main, main.root)
    extras = main.related("footnotes", "endnotes", "header", "footer")
    texts = [text for extra in extras for text in reader.blocks(extra, extra.root)]
    if rest := dict.fromkeys(filter(None, [*texts, *reader.comments.values()])):
        yield "# Headers, footers and notes"
        yield from rest


class _Reader:
    """Reads in order, since lists count on. `comments` holds those that have not been placed yet."""

    def __init__(self, main: Part) -> None:
        def root(kind: str) -> Element:
            return next((part.root for part in main.related(kind)), Element(kind))

        self._styles = {style.get("styleId", ""): style for style in root("styles").findall("style")}
        self._lists = WordLists(root("numbering"))
        quotes = _quotes(main.root)
        self.comments = {
            each.get("id"): comment(each.get("author", ""), words(each), quotes.get(each.get("id", ""), ""))
            for each in root("comments")
        }

    def blocks(self, part: Part, parent: Element) -> Iterator[str]:
        for block in outermost(parent, "p", "tbl", "altChunk"):
            if block.tag == "tbl":
                yield from self._table(block).lines()
            elif block.tag == "p":
                text, level = paragraph(self._numbered(block)), self._level(block)
                yield f"{'#' * level} {text}" if level and text else text
            elif chunk := part.linked(block.get("r:id")):
                yield from _pasted(chunk)
            for each in outermost(block, "commentReference", *FIGURES):
                if each.tag == "commentReference":
                    yield self.comments.pop(each.get("id"), "")
                else:
                    yield from figure(part, each)

    def _looks(self, block: Element) -> list[Element]:
        """A paragraph, its style, and the styles which that is based on."""
        found, name = [block], setting(block, "pPr/pStyle")
        while (style := self._styles.get(name)) is not None and style not in found:
            found.append(style)
            name = setting(style, "basedOn")
        return found

    def _level(self, block: Element) -> int:
        for each in self._looks(block):
            if named := re.fullmatch(r"(?i)heading ([1-9])|title", setting(each, "name")):
                return min(int(named[1] or 1), 6)
            if outline := setting(each, "pPr/outlineLvl"):
                return 0 if outline == "9" else min(int(outline) + 1, 6)
        return 0

    def _numbered(self, block: Element) -> str:
        looks, text = self._looks(block), words(block).strip()
        if not text and block.find("pPr/rPr/del") is not None:
            return ""
        name, depth = (
            next(filter(None, (setting(each, f"pPr/numPr/{key}") for each in looks)), "0") for key in ("numId", "ilvl")
        )
        label = self._lists.next(name, int(depth))
        return f"{label} {text}" if text else ""

    def _table(self, table: Element) -> Grid:
        grid, above = Grid(), dict[int, str]()
        for row, cells in enumerate(outermost(table, "tr")):
            column = int(setting(cells, "trPr/gridBefore", "0"))
            for cell in outermost(cells, "tc"):
                text, width = (
                    " ".join(map(self._numbered, outermost(cell, "p"))),
                    int(setting(cell, "tcPr/gridSpan", "1")),
                )
                if cell.find("tcPr/vMerge") is not None and setting(cell, "tcPr/vMerge") != "restart":
                    text = text.strip() or above.get(column, "")
                above[column] = text
                grid.put(row, column, text)
                grid.merge(row, column, 1, width)
                column += width
        return grid


def _quotes(root: Element) -> dict[str, str]:
    """The beginning of the words that each comment is about."""
    quotes: dict[str, str] = {}
    unfinished: set[str] = set()
    for each in root.iter():
        if each.tag == "commentRangeStart":
            unfinished.add(each.get("id", ""))
        elif each.tag == "commentRangeEnd":
            unfinished.discard(each.get("id", ""))
        elif each.tag in ("t", "p"):
            for key in list(unfinished):
                quotes[key] = quotes.get(key, "") + (" " if each.tag == "p" else each.text or "")
                if len(quotes[key]) > _LONGEST_QUOTE:
                    quotes[key] = quotes[key][:_LONGEST_QUOTE] + "…"
                    unfinished.remove(key)
    return {key: f"“{text.strip()}”" for key, text in quotes.items() if text.strip()}


def _pasted(part: Part) -> Iterator[str]:
    """Programs that write reports put in whole files, which Word converts as it opens them."""
    data, name = part.package.read(part.name), part.name.lower()
    if data.startswith(b"PK"):
        yield from read_word(data)
    elif name.endswith(".rtf"):
        yield from read_rtf(data)
    elif name.endswith((".mht", ".mhtml")):
        for page in email.message_from_bytes(data).walk():
            if page.get_content_type() == "text/html" and isinstance(body := page.get_payload(decode=True), bytes):
                yield from read_html(body)
    elif name.endswith(("htm", "html", ".txt")):
        yield from read_html(data)
