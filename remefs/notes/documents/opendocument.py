"""OpenDocument's texts, spreadsheets and slides. A cell is saved with the text that it shows."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from remefs.errors import Unreadable
from remefs.notes.documents.grid import Grid
from remefs.notes.documents.markdown import comment, paragraph, picture, raised
from remefs.notes.documents.numbering import numeral
from remefs.notes.documents.package import Package, outermost, setting

_ASIDES = ("annotation", "note", "frame", "custom-shape")
_UNSEEN = ("tracked-changes", "ruby-text", "page-number", "binary-data", "forms", "number")
_SPACES = ("p", "h", "s", "tab", "line-break")
_VALUES = ("string-value", "date-value", "time-value", "boolean-value", "value")
_STYLES = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman", "": "none"}
_MANIFEST = "META-INF/manifest.xml"


def read_opendocument(data: bytes) -> Iterator[str]:
    package = Package(data)
    if _MANIFEST in package and package.xml(_MANIFEST).find(".//encryption-data") is not None:
        raise Unreadable("locked with a password")
    content = package.xml("content.xml")
    styles = package.xml("styles.xml") if "styles.xml" in package else Element("styles")
    _raise_superscripts(content)
    reader = _Reader(package, [styles, content])
    for sheet in content.iterfind("body/spreadsheet/table"):
        yield f"# Sheet {paragraph(sheet.get('name', ''))}"
        yield from reader.block(sheet)
    for number, page in enumerate(
        [*content.iterfind("body/presentation/page"), *content.iterfind("body/drawing/page")], 1
    ):
        yield f"# Slide {number}"
        yield from reader.block(page)
    for text in content.iterfind("body/text"):
        yield from reader.block(text)
        if rest := dict.fromkeys(line for page in styles.iter("master-page") for line in reader.block(page) if line):
            yield "# Headers and footers"
            yield from rest


class _Reader:
    """Reads in order, since lists count on."""

    def __init__(self, package: Package, roots: list[Element]) -> None:
        self._package = package
        self._lists = {each.get("name", ""): each for root in roots for each in root.iter("list-style")}
        self._outline = roots[0].find(".//outline-style")
        self._bold = {
            style.get("name")
            for root in roots
            for style in root.iter("style")
            if setting(style, "text-properties", name="font-weight") == "bold"
        }
        self._counts: dict[Element | None, dict[int, int]] = {}

    def block(self, element: Element, style: str = "", depth: int = 0, label: str = "") -> Iterator[str]:
        match element.tag:
            case "p" | "h":
                level = int(element.get("outline-level", 1)) if element.tag == "h" else 0
                if level and not depth and element.get("is-list-header") != "true":
                    label = self._label(self._outline, level, None)
                if text := _words(element).strip():
                    yield f"{'#' * min(level, 6)} {paragraph(f'{label} {text}')}".lstrip()
                yield from self._asides(element)
            case "list":
                yield from self._list(element, element.get("style-name", style), depth + 1)
            case "table":
                yield from self._table(element).lines()
                yield from self._asides(element)
            case "annotation":
                yield comment(element.findtext("creator", ""), " ".join(map(_words, element.iter("p"))))
            case "object":
                yield from self._object(element)
            case "title" | "desc":
                yield picture(element.text or "")
            case tag if tag not in _UNSEEN:
                if tag == "frame" and element.find("table") is not None:  # The rest is a picture of that table.
                    yield from (line for table in element.findall("table") for line in self.block(table))
                else:
                    yield from (line for child in element for line in self.block(child))

    def _asides(self, element: Element) -> Iterator[str]:
        return (line for aside in outermost(element, *_ASIDES) for line in self.block(aside))

    def _list(self, element: Element, style: str, depth: int) -> Iterator[str]:
        shape = self._lists.get(style)
        if depth == 1 and element.get("continue-numbering") != "true" and not element.get("continue-list"):
            self._counts.pop(shape, None)
        for item in element:
            numbered = item.tag == "list-item" and len(item) and item[0].tag != "list"
            label = self._label(shape, depth, item.get("start-value")) if numbered else ""
            for n, child in enumerate(item):
                yield from self.block(child, style, depth, "" if n else label)

    def _label(self, shape: Element | None, depth: int, start: str | None) -> str:
        levels = {int(each.get("level", 1)): each for each in (() if shape is None else shape)}
        counts = self._counts[shape] = {n: count for n, count in self._counts.get(shape, {}).items() if n <= depth}
        if (level := levels.get(depth)) is None or not level.get("num-format"):
            return ""
        counts[depth] = int(start or counts.get(depth, int(level.get("start-value", 1)) - 1) + 1)
        numbers = (
            numeral(counts.get(n, 1), _STYLES.get(each.get("num-format", ""), ""))
            for n, each in levels.items()
            if depth - int(level.get("display-levels", 1)) < n <= depth
        )
        return level.get("num-prefix", "") + ".".join(filter(None, numbers)) + level.get("num-suffix", "")

    def _table(self, table: Element) -> Grid:
        grid, row = Grid(), 0
        for cells in outermost(table, "table-row"):
            times, column = int(cells.get("number-rows-repeated", 1)), 0
            for cell in cells:
                repeats = int(cell.get("number-columns-repeated", 1))
                text = _words(cell).strip() or next(filter(None, map(cell.get, _VALUES)), "")
                if text and cell.tag == "table-cell":
                    height, width = (int(cell.get(f"number-{way}-spanned", 1)) for way in ("rows", "columns"))
                    for at in ((row + down, column + right) for down in range(times) for right in range(repeats)):
                        grid.put(*at, text, cell.get("style-name") in self._bold)
                        grid.merge(*at, height, width)
                column += repeats
            row += times
        return grid

    def _object(self, element: Element) -> Iterator[str]:
        """An equation or a chart, which is a small document of its own."""
        name = f"{element.get('href', '')}/content.xml"
        root = self._package.xml(name) if element.get("href") and name in self._package else element
        for math in root.iter("math"):
            yield paragraph(f"${math.findtext('.//annotation') or ' '.join(math.itertext())}$")
        for chart in root.iterfind("body/chart/chart"):
            title = paragraph(" ".join(["Chart", *map(_words, chart.findall("title"))]))
            yield title
            for table in chart.findall("table"):
                yield from (f"{title} — {line}" for line in self._table(table).lines() if line)


def _raise_superscripts(root: Element) -> None:
    above = {
        style.get("name")
        for style in root.iter("style")
        if setting(style, "text-properties", "0", "text-position").startswith(("super", *"123456789"))
    }
    for span in root.iter("span"):
        if span.text and span.get("style-name") in above:
            span.text = raised(span.text)


def _words(element: Element) -> str:
    if element.tag in _ASIDES or element.tag in _UNSEEN or element.tag == "g":
        return ""
    inside = "".join(_words(child) + (child.tail or "") for child in element)
    return (" " if element.tag in _SPACES else "") + (element.text or "") + inside
