"""Excel's workbooks, new and old."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from remefs.errors import Unreadable
from remefs.notes.documents.cells import shown
from remefs.notes.documents.drawings import shapes, words
from remefs.notes.documents.grid import Grid
from remefs.notes.documents.html import read_html
from remefs.notes.documents.markdown import comment, paragraph
from remefs.notes.documents.package import Package, Part
from remefs.notes.encoding import decode
from remefs.notes.tables import read_csv

_MERGE = re.compile(rb"<(?:\w+:)?mergeCell\s+ref=[\"']([A-Z]+\d+:[A-Z]+\d+)")
_STRICT = re.compile(rb"(?<=[\"'])http://purl\.oclc\.org/ooxml/(\w+)/")


def read_sheets(data: bytes) -> Iterator[str]:
    import openpyxl
    from openpyxl.utils.cell import range_boundaries

    main = Package(data).main("workbook")
    if _STRICT.search(main.package.read(main.name)):
        data = _transitional(data)
    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    people = {each.get("id"): each.get("displayName", "") for part in main.related("person") for each in part.root}
    for entry in main.root.iterfind("sheets/sheet"):
        if not (part := main.linked(entry.get("r:id"))):
            continue
        yield f"# Sheet {paragraph(entry.get('name', ''))}"
        if sheet := sheets.get(entry.get("name")):
            grid = _cells(sheet)
            for area in _MERGE.findall(part.package.read(part.name)):
                left, top, right, bottom = range_boundaries(area.decode())
                grid.merge(top, left, bottom - top + 1, right - left + 1)
            yield from _annotated(grid, part, people)
        for drawing in part.related("drawing"):
            yield from shapes(drawing, drawing.root)


def _cells(sheet: Any) -> Grid:
    sheet.reset_dimensions()  # Some programs write the wrong ones.
    grid = Grid()
    for row in sheet.iter_rows():
        for cell in row:
            if cell.value is not None:
                try:
                    code, bold = cell.number_format, bool(cell.font.b)
                except IndexError:  # A style that the file does not define.
                    code, bold = "General", False
                grid.put(cell.row, cell.column, shown(cell.value, code), bold)
    return grid


def _annotated(grid: Grid, sheet: Part, people: dict[str | None, str]) -> Iterator[str]:
    """A thread of comments is also saved as a note, for older programs."""
    from openpyxl.utils.cell import coordinate_to_tuple

    said = [
        (each.get("ref", "A1"), people.get(each.get("personId"), ""), each.findtext("text", ""))
        for part in sheet.related("threadedComment")
        for each in part.root.findall("threadedComment")
    ]
    threads = {cell for cell, _, _ in said}
    for part in sheet.related("comments"):
        authors = {str(n): each.text or "" for n, each in enumerate(part.root.iter("author"))}
        for each in part.root.iter("comment"):
            if (cell := each.get("ref", "A1")) not in threads:
                said.append((cell, authors.get(each.get("authorId", ""), ""), words(each)))
    yield from grid.lines()
    for cell, author, text in said:
        place = grid.place(*coordinate_to_tuple(cell.partition(":")[0]))
        yield comment(author, text.removeprefix(f"{author}:"), f"{cell} {place}".strip())


def _transitional(data: bytes) -> bytes:
    """openpyxl finds no sheets in a Strict file, which has other namespaces."""
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out, "w") as new:
        for name in old.namelist():
            new.writestr(name, _STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", old.read(name)))
    return out.getvalue()


def read_old_sheets(data: bytes) -> Iterator[str]:
    """Many programs export a new workbook, a web page or a text table under the name `.xls`, and Excel opens them."""
    import xlrd

    if data.startswith(b"PK"):
        yield from read_sheets(data)
    elif not data.startswith((b"\xd0\xcf", b"\x09\x00", b"\x09\x02", b"\x09\x04", b"\x09\x08")):
        text = decode(data).lstrip()
        yield from read_html(data) if text.startswith("<") else (paragraph(row.text) for row in read_csv(text))
    else:
        try:
            book = xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
        except xlrd.XLRDError as error:
            raise Unreadable("locked with a password") if "encrypted" in str(error) else error from None
        for sheet in book.sheets():
            yield f"# Sheet {paragraph(sheet.name)}"
            yield from _old_sheet(book, sheet)


def _old_sheet(book: Any, sheet: Any) -> Iterator[str]:
    import xlrd

    grid = Grid()
    for row, cells in enumerate(sheet.get_rows()):
        for column, cell in enumerate(cells):
            style, value = book.xf_list[cell.xf_index], cell.value
            code = getattr(book.format_map.get(style.format_key), "format_str", None)
            if cell.ctype == xlrd.XL_CELL_DATE:
                code = code or "m/d/yy"
                value += 1462 if book.datemode and re.search("[dy]", code, re.I) else 0
            elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
                value = bool(value)
            elif cell.ctype == xlrd.XL_CELL_ERROR:
                value = xlrd.error_text_from_code.get(value)
            grid.put(row, column, shown(value, code or "General"), book.font_list[style.font_index].weight > 400)
    for top, bottom, left, right in sheet.merged_cells:
        grid.merge(top, left, bottom - top, right - left)
    yield from grid.lines()
    for at, note in sheet.cell_note_map.items():
        yield comment(
            note.author, note.text.removeprefix(f"{note.author}:"), f"{xlrd.cellname(*at)} {grid.place(*at)}".strip()
        )
